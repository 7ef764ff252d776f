#include "core/session/recording.hpp"

#include "core/samples.hpp"
#include "core/session/channel_choice.hpp"
#include "core/session/montage.hpp"

#include <act/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <limits>
#include <utility>

namespace act::detail {
namespace {

/// Seconds on each side of an excerpt that whitening also reads: a short part has too little noise to
/// measure, and the filter needs what lies beyond its ends.
constexpr double whitening_context = 32;

/// Returns whether every channel got one.
bool copy_whitening(std::span<const ResultChannel> from, std::span<ResultChannel> to) {
  for (ResultChannel& channel : to) {
    const auto same = std::find_if(from.begin(), from.end(), [&](const auto& one) { return one.name == channel.name; });
    if (same == from.end() || !same->whitening) return false;
    channel.whitening = same->whitening;
  }
  return true;
}

}  // namespace

Recording::Recording(const SourceOpener& open, const Settings& settings, bool may_borrow,
                     std::span<const ResultChannel> earlier,
                     const std::function<void(const Recording&)>& before_noise) {
  auto source = apply_montage(open(), settings);
  const SourceInfo& about = source->info();
  info_.source = about.name;
  info_.source_format = about.format;
  info_.working_folder = about.working_folder;
  info_.channels = choose_channels(about, settings, info_.warnings);

  const double end = settings.start + settings.duration.value_or(std::numeric_limits<double>::infinity());
  const ResultChannel& first = info_.channels.at(0);
  if (const auto length = about.channels[first.source_channels[0]].length) {
    duration_ = std::min(end, static_cast<double>(*length) / first.rate) - settings.start;
  }

  Settings stored = settings;
  for (ChannelChoice& choice : stored.channels) {
    if (const auto* index = std::get_if<std::int64_t>(&choice)) choice = about.channels[*index].name;
  }
  info_.chosen = chosen_options(stored);

  const bool as_they_are = !settings.options.whiten && !settings.iq && settings.start == 0 && !settings.duration;
  for (const ResultChannel& channel : info_.channels) {
    const auto lent = as_they_are && may_borrow ? source->lend(channel.source_channels[0]) : std::nullopt;
    if (lent) lent_.push_back(*lent);
  }
  if (lent_.size() < info_.channels.size()) lent_.clear();

  const double context = settings.options.whiten ? whitening_context : 0;
  excerpt_.emplace(std::move(source), info_.channels, settings.start - context, end + context);
  if (settings.options.whiten) {
    pool_.emplace(resolved(options_for(first, settings)).threads);
    if (!copy_whitening(earlier, info_.channels)) {
      if (before_noise) before_noise(*this);
      measure_noise(options_for(info_.channels.front(), settings).frequency);
      if (!spool_)
        excerpt_.emplace(apply_montage(open(), settings), info_.channels, settings.start - context, end + context);
    }
    for (const ResultChannel& channel : info_.channels) {
      filters_.emplace_back(*channel.whitening);
      crops_.emplace_back(channel, settings.start, end, first_sample_at(settings.start - context, channel.rate));
    }
  }
  look_ahead(settings);
}

void Recording::measure_noise(const std::optional<Range>& band) {
  std::vector<NoiseEstimator> estimators;
  estimators.reserve(info_.channels.size());
  for (const ResultChannel& channel : info_.channels) estimators.emplace_back(channel.rate, channel.is_complex);
  if (is_stream()) spool_.emplace();
  while (work_and_read_on([&](std::size_t c) {
    for (const Blocks& blocks : plenty_) estimators[c].push(view_of(blocks[c], info_.channels[c].is_complex));
  })) {
    for (const Blocks& blocks : plenty_) {
      for (std::size_t c = 0; spool_ && c < blocks.size(); ++c) spool_->write(blocks[c]);
    }
    if (!spool_) excerpt_->skip_gap(whitening_context);
  }
  pool_->for_each(estimators.size(), [&](std::size_t c, int) {
    try {
      info_.channels[c].whitening = estimators[c].whitening(band);
    } catch (const Error&) {
      rethrow_about(info_.source.empty() ? "" : info_.source + ": channel '" + info_.channels[c].name + "'");
    }
  });
}

/// Reads one window of every channel, which shows whether the recording is shorter than that, or empty.
void Recording::look_ahead(const Settings& settings) {
  const Options& options = settings.options;
  const bool may_shrink = options.window == 0 && !settings.window_seconds && !options.grid && !options.dictionary &&
                          settings.dictionary.path.empty();
  std::vector<std::size_t> lengths(info_.channels.size());
  const auto is_short = [&](std::size_t c) { return lengths[c] < (may_shrink ? info_.channels[c].window : 1); };
  // A very slow channel must not make us hold hours of its fast neighbours.
  constexpr std::size_t most_held = 1 << 24;
  std::size_t held = 0;
  bool more = true;
  for (std::size_t c = 0; c < lengths.size(); ++c) {
    for (Piece piece; more && is_short(c) && held < most_held; piece = {}) {
      more = read_next(piece);
      const std::size_t held_before = held;
      for (std::size_t k = 0; more && k < piece.views.size(); ++k) {
        lengths[k] += piece.views[k].size;
        held += piece.views[k].size;
      }
      if (held > held_before) ahead_.push_back(std::move(piece));
    }
    if (!more && may_shrink && is_short(c)) info_.channels[c].window = std::max(lengths[c], min_window);
  }
  if (held > 0) return;
  const double seconds = static_cast<double>(excerpt_->samples_seen(0)) / info_.channels[0].rate;
  if (seconds == 0) throw Error(info_.source + ": it holds no samples");
  if (seconds > settings.start) throw OptionError(info_.source + ": `start` and `duration` take in no sample");
  throw Error(fmt::format("{}: `start` {} lies past its end, at {:g} s", info_.source, settings.start, seconds));
}

/// Enough of each channel to be worth a thread. Empty at the end.
void Recording::read_plenty(std::vector<Blocks>& all) {
  constexpr std::size_t plenty = 1 << 19;
  std::size_t count = 0;
  for (std::size_t held = 0; held < plenty; ++count) {
    if (count == all.size()) all.emplace_back();
    if (!(spool_ && !filters_.empty() ? read_spooled(all[count]) : excerpt_->read(all[count]))) break;
    for (const std::vector<double>& block : all[count]) held += block.size();
  }
  all.resize(count);
}

/// While the channels work on plenty_, the next is read to take its place. Returns whether there was any.
bool Recording::work_and_read_on(const std::function<void(std::size_t)>& work) {
  auto working = std::async(plenty_.empty() ? std::launch::deferred : std::launch::async,
                            [&] { pool_->for_each(info_.channels.size(), [&](std::size_t c, int) { work(c); }); });
  read_plenty(spare_);
  working.get();
  std::swap(plenty_, spare_);
  return !plenty_.empty();
}

bool Recording::read_spooled(Blocks& blocks) {
  if (spool_at_ == spool_->size()) return false;
  blocks.resize(info_.channels.size());
  for (std::vector<double>& block : blocks) spool_->read(spool_at_, block);
  return true;
}

bool Recording::read_blocks(Blocks& blocks) {
  if (ended_) return false;
  if (filters_.empty()) return !(ended_ = !excerpt_->read(blocks));
  blocks.assign(filters_.size(), {});
  const auto append = [&](std::size_t c, std::vector<double> more) {
    crops_[c].apply(more);
    blocks[c].insert(blocks[c].end(), more.begin(), more.end());
  };
  ended_ = !work_and_read_on([&](std::size_t c) {
    for (const Blocks& raw : plenty_) append(c, filters_[c].push(view_of(raw[c], info_.channels[c].is_complex)));
  });
  pool_->for_each(ended_ ? filters_.size() : 0, [&](std::size_t c, int) { append(c, filters_[c].finish()); });
  return true;
}

bool Recording::read_next(Piece& piece) {
  piece.views.clear();
  for (SignalView& left : lent_) {
    const std::size_t count = std::min(samples_at_once(left, lent_.size()), left.size);
    piece.views.push_back(std::exchange(left, left.part(count, left.size - count)).part(0, count));
  }
  if (!lent_.empty()) return std::ranges::any_of(piece.views, &SignalView::size);
  if (!read_blocks(piece.blocks)) return false;
  for (std::size_t c = 0; c < piece.blocks.size(); ++c) {
    piece.views.push_back(view_of(piece.blocks[c], info_.channels[c].is_complex));
  }
  return true;
}

bool Recording::read(Piece& piece) {
  if (ahead_.empty()) return read_next(piece);
  piece = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

std::vector<std::int64_t> Recording::skip_gap() {
  if (!ahead_.empty() || !lent_.empty() || spool_ || ended_) return {};
  // A filter lags by a few of its segments.
  double lead = 0;
  for (const ResultChannel& channel : info_.channels) {
    if (channel.whitening) lead = std::max(lead, 64 * static_cast<double>(channel.whitening->segment()) / channel.rate);
  }
  // So does what has been read ahead.
  for (const Blocks& blocks : plenty_) lead += static_cast<double>(blocks[0].size()) / info_.channels[0].rate;
  std::vector<std::int64_t> lost = excerpt_->skip_gap(lead);
  for (std::size_t c = 0; c < std::min(lost.size(), crops_.size()); ++c) lost[c] = crops_[c].skip(lost[c]);
  return lost;
}

std::vector<std::string> Recording::warnings() const {
  std::vector<std::string> all = excerpt_->info().warnings;
  all.insert(all.end(), info_.warnings.begin(), info_.warnings.end());
  return all;
}

}  // namespace act::detail
