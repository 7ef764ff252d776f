#include "core/pursuit/feed.hpp"
#include "core/pursuit/report.hpp"
#include "core/pursuit/stop_review.hpp"
#include "core/session/channel_choice.hpp"
#include "core/session/route.hpp"

#include <act/error.hpp>
#include <act/version.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace act::detail {
namespace {

using Clock = std::chrono::steady_clock;

// A job that has been read waits for later ones to fill its last batch, but only within these limits.
constexpr std::size_t most_waiting_jobs = 48;
constexpr std::size_t most_lines = 4;
constexpr auto longest_wait = std::chrono::seconds(1);
/// Past this, a slow channel is fitted in a part-filled batch rather than hold back its fast neighbours' windows.
constexpr std::size_t most_held_bytes = std::size_t{32} << 20;

struct Line;

struct Fit {
  Fit(std::shared_ptr<Ticket> held, Opened opened)
      : ticket(std::move(held)),
        info(std::move(opened.info)),
        duration(opened.duration),
        order(info.channels),
        reviews(info.channels.size()),
        silent_windows(info.channels.size()) {}

  std::shared_ptr<Ticket> ticket;
  ResultInfo info;
  std::optional<double> duration;
  WindowOrder order;
  std::vector<StopReview> reviews;  ///< the first serves all the channels of a group
  std::vector<std::uint64_t> silent_windows;
  std::vector<std::pair<Line*, std::uint32_t>> places;  ///< each channel's line, and its number there
  std::optional<Clock::time_point> ended;
  bool failed = false;
  Failed failure;  ///< if it was in this stage
};

/// An engine's feed, shared by the channels of every job that it suits.
struct Line {
  Line(std::shared_ptr<Engine> used, std::function<void()> pulse)
      : engine(std::move(used)), feed(*engine, std::move(pulse)) {}

  [[nodiscard]] const Options& options() const { return engine->problem().options; }

  std::shared_ptr<Engine> engine;
  Feed feed;
  std::map<std::uint32_t, std::pair<Fit*, std::uint32_t>> owners;  ///< the job and its number for the channel
};

class Fitter {
 public:
  Fitter(Route& route, FitQueue& out) : route_(route), out_(out) {}

  void run(ReadQueue& in) {
    while (listened_to_) {
      auto message = in.pop();
      if (!message) break;
      if (auto* opened = std::get_if<Opened>(&message->event)) {
        is_live_ = opened->is_stream;
        open(message->ticket, std::move(*opened));
      } else if (const auto* coming = std::get_if<Coming>(&message->event)) {
        prepare_for(*coming);
      } else if (auto* failed = std::get_if<Failed>(&message->event)) {
        send(message->ticket, std::move(*failed));
        if (Fit* fit = reading()) fit->failed = true;
      } else if (Fit* fit = reading()) {
        if (auto* piece = std::get_if<Piece>(&message->event)) push(*fit, *piece);
        if (auto* ended = std::get_if<Ended>(&message->event)) end(*fit, std::move(*ended));
      }
      // From a pipe, what can be fitted is fitted whenever there is nothing more to read.
      const bool overdue = !fits_.empty() && fits_.front().ended && Clock::now() - *fits_.front().ended > longest_wait;
      settle(overdue || fits_.size() >= most_waiting_jobs || (is_live_ && in.empty()));
    }
    if (listened_to_) settle(true);
  }

 private:
  /// The job whose samples are arriving, unless it has failed.
  Fit* reading() { return fits_.empty() || fits_.back().ended || fits_.back().failed ? nullptr : &fits_.back(); }

  template <class Event>
  void send(const std::shared_ptr<Ticket>& ticket, Event event, std::size_t bytes = 0) {
    listened_to_ = out_.push({ticket, std::move(event)}, bytes + 4096);
  }

  /// Call while handling an exception.
  void fail(Fit& fit) {
    fit.failed = true;
    try {
      rethrow_about(fit.info.source);
    } catch (const std::exception&) {
      fit.failure.error = std::current_exception();
    }
  }

  /// A feed that has thrown is of no more use, so all the jobs that share it fail.
  template <class Step>
  void use(Line& line, Step step) {
    try {
      step(line.feed);
    } catch (const std::exception&) {
      for (const auto& owner : line.owners) {
        if (!owner.second.first->failed) fail(*owner.second.first);
      }
    }
  }

  Line& line_for(const ResultChannel& channel, std::size_t channels, std::optional<double> samples) {
    auto engine = route_.engine_for(options_for(channel, route_.settings(), channels), samples);
    const auto found = std::ranges::find(lines_, engine, &Line::engine);
    return found != lines_.end() ? *found : lines_.emplace_back(std::move(engine), [this] { pulse(); });
  }

  /// A GPU can start meanwhile. Whatever fails here fails again when the job opens, and is told then.
  void prepare_for(const Opened& coming) noexcept {
    constexpr double long_enough = 1e7;  // samples; a short recording may yet get a shorter window
    if (coming.samples.value_or(0) < long_enough) return;
    try {
      const auto& channels = coming.info.channels;
      route_.engine_for(options_for(channels.front(), route_.settings(), channels.size()), coming.samples);
    } catch (const std::exception&) {
      return;
    }
  }

  /// Lets a long step be cancelled.
  void pulse() {
    send(fits_.front().ticket, Windows{{}, {fits_.front().ticket->number, 0, fits_.front().duration}});
    if (!listened_to_) throw Cancelled();
  }

  void open(const std::shared_ptr<Ticket>& ticket, Opened opened) {
    if (lines_.size() >= most_lines) settle(true);
    const std::optional<double> samples = opened.samples;
    Fit& fit = fits_.emplace_back(ticket, std::move(opened));
    ResultInfo& info = fit.info;
    try {
      for (std::uint32_t c = 0; c < info.channels.size(); ++c) {
        Line& line = line_for(info.channels[c], info.channels.size(), samples);
        const std::uint32_t number = line.feed.add_channel(info.channels[c].first_sample);
        fit.places.emplace_back(&line, number);
        line.owners[number] = {&fit, c};
      }
    } catch (const std::exception&) {
      return fail(fit);
    }
    info.program = "act " ACT_VERSION_STRING;
    info.fingerprint = ticket->job.fingerprint;
    info.dictionary = route_.settings().dictionary.path;
    info.dictionary_digest = route_.settings().dictionary.digest;
    info.options = fit.places.front().first->options();
    info.hardware = fit.places.front().first->engine->hardware();
    send(ticket, Opened{info, fit.duration, is_live_});
  }

  void push(Fit& fit, Piece& piece) {
    for (std::size_t c = 0; c < piece.views.size() && !fit.failed; ++c) {
      ResultChannel& channel = fit.info.channels[c];
      const std::uint32_t number = fit.places[c].second;
      channel.length += static_cast<std::int64_t>(piece.views[c].size);
      use(*fit.places[c].first, [&](Feed& feed) {
        piece.is_finite ? feed.adopt(number, std::move(piece.blocks[c]))
                        : feed.push(number, piece.views[c], piece.blocks.empty());
      });
      if (!piece.lost.empty()) {
        channel.length += piece.lost[c];
        fit.places[c].first->feed.skip(number, piece.lost[c]);
      }
      for (const Gap& gap : fit.places[c].first->feed.take_gaps(number)) {
        if (!channel.gaps.empty() && channel.gaps.back().end() == gap.first_sample) {
          channel.gaps.back().length += gap.length;
        } else {
          channel.gaps.push_back(gap);
        }
      }
    }
    Line* const slowest = fit.places[fit.order.laggard()].first;
    if (!fit.failed && lines_.size() > 1 && fit.order.held_bytes() > most_held_bytes) {
      while (collect(*slowest, true)) {
      }
    }
  }

  void end(Fit& fit, Ended ended) {
    fit.info.warnings = std::move(ended.warnings);
    fit.ended = Clock::now();
    for (const auto& place : fit.places) use(*place.first, [&](Feed& feed) { feed.close(place.second); });
  }

  /// With `flush` it waits for a batch, if any is left. Returns whether any window had been finished.
  bool collect(Line& line, bool flush) {
    std::vector<Result> parts;
    use(line, [&](Feed& feed) {
      if (flush) feed.flush();
      if (flush) feed.wait_for_oldest();
      parts = feed.take();
    });
    for (Result& part : parts) hand_out(line, std::make_shared<const Result>(std::move(part)));
    return !parts.empty();
  }

  /// Hands windows to their jobs, each with an equal share of the time spent.
  static void hand_out(Line& line, const std::shared_ptr<const Result>& batch) {
    const auto count = static_cast<double>(batch->windows.size());
    const Timing share{batch->timing.search / count, batch->timing.refine / count, batch->timing.total / count};
    std::size_t atoms = 0;
    for (WindowSummary window : batch->windows) {
      const std::size_t first_atom = std::exchange(atoms, atoms + window.atoms);
      const auto owner = line.owners.find(window.channel);
      if (owner == line.owners.end()) continue;
      Fit& fit = *owner->second.first;
      window.channel = owner->second.second;
      ResultChannel& channel = fit.info.channels[window.channel];
      channel.atoms += window.atoms;
      ++channel.windows;
      add_energies(channel, window);
      fit.silent_windows[window.channel] += window.stop == StopReason::silent ? 1 : 0;
      fit.reviews[line.options().group > 1 ? 0 : window.channel].add(
          line.options(), window, std::span(batch->atoms).subspan(first_atom, window.atoms));
      fit.info.timing += share;
      fit.order.add({window, batch, first_atom});
    }
  }

  /// Sends on what is ready. Returns whether the job is over.
  bool deliver(Fit& fit) {
    if (fit.failure.error) send(fit.ticket, std::move(fit.failure));
    if (fit.failed) return true;
    bool finished = fit.ended.has_value();
    for (std::size_t c = 0; fit.ended && c < fit.places.size(); ++c) {
      const bool done = fit.places[c].first->feed.done(fit.places[c].second);
      if (done) fit.order.close(c);
      finished = finished && done;
    }
    Windows ready{fit.order.release(), {fit.ticket->number, 0, fit.duration}};
    const ResultChannel& first = fit.info.channels.front();
    ready.progress.seconds = std::clamp(fit.order.horizon(), first.start(), first.end()) - first.start();
    std::size_t bytes = 0;
    for (const FittedWindow& window : ready.windows) bytes += window.bytes();
    if (bytes > 0 || &fit == reading()) send(fit.ticket, std::move(ready), bytes);
    if (!finished) return false;
    for (std::size_t c = 0; c < fit.reviews.size(); ++c) {
      fit.info.crowded_windows += fit.reviews[c].crowded();
      const Options& options = fit.places[c].first->options();
      const std::string subject = "channel '" + fit.info.channels[c].name + "': ";
      const auto warning = options.group == 1 || c == 0 ? fit.reviews[c].warning(options) : std::nullopt;
      if (warning)
        fit.info.warnings.push_back((fit.reviews.size() > 1 && options.group == 1 ? subject : "") + *warning);
      const std::uint64_t stuck = options.group > 1 ? fit.silent_windows[c] - std::ranges::min(fit.silent_windows) : 0;
      if (stuck == 0) continue;
      fit.info.warnings.push_back(
          subject + fmt::format("it is flat or railed in {} of {} windows, and is left out of the fit there", stuck,
                                fit.info.channels[c].windows));
    }
    fit.info.elapsed = fit.ticket->stopwatch.seconds();
    send(fit.ticket, Finished{fit.info});
    return true;
  }

  void settle(bool flush) {
    while (settle_once(flush) && listened_to_) {
    }
  }

  /// Returns whether there may be more.
  bool settle_once(bool flush) {
    bool collected = false;
    for (Line& line : lines_) collected = collect(line, flush) || collected;
    for (auto fit = fits_.begin(); fit != fits_.end();) {
      if (!deliver(*fit)) {
        ++fit;
        continue;
      }
      for (const auto& place : fit->places) {
        // Closing a failed job's channel lets the feed free its samples.
        if (!fit->ended) use(*place.first, [&](Feed& feed) { feed.close(place.second); });
        place.first->owners.erase(place.second);
      }
      fit = fits_.erase(fit);
    }
    lines_.remove_if([](const Line& line) { return line.owners.empty(); });
    return collected;
  }

  Route& route_;
  FitQueue& out_;
  std::list<Line> lines_;
  std::list<Fit> fits_;  ///< in the order they were opened
  bool is_live_ = false;
  bool listened_to_ = true;
};

}  // namespace

void fit_jobs(ReadQueue& in, Route& route, FitQueue& out) { Fitter(route, out).run(in); }

}  // namespace act::detail
