#include <act/error.hpp>
#include <act/stream.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <set>
#include <utility>

#include "core/engine.hpp"
#include "core/segment.hpp"
#include "core/stopwatch.hpp"

namespace act {
namespace {

/// How many samples from `first` on are all finite, or all not.
template <class Part>
std::size_t run_length(const Part* parts, std::size_t first, std::size_t size, std::size_t planes, bool finite) {
  std::size_t n = first;
  while (n < size && (std::isfinite(parts[n * planes]) && std::isfinite(parts[n * planes + planes - 1])) == finite) ++n;
  return n - first;
}

std::size_t run_length(const SignalView& samples, std::size_t first, bool finite) {
  const std::size_t planes = samples.is_complex() ? 2 : 1;
  return samples.bytes_per_sample() == planes * sizeof(float)
             ? run_length(static_cast<const float*>(samples.data), first, samples.size, planes, finite)
             : run_length(static_cast<const double*>(samples.data), first, samples.size, planes, finite);
}

}  // namespace

class Stream::Impl {
 public:
  explicit Impl(detail::Engine& engine) : engine_(engine), options_(engine.problem().options), tiling_(options_) {}

  std::uint32_t add_channel(std::int64_t first_sample) {
    channels_.emplace_back().position = first_sample;
    const auto number = static_cast<std::uint32_t>(channels_.size() - 1);
    unfinished_.insert(number);
    return number;
  }

  void push(std::uint32_t number, const SignalView& samples) {
    detail::check_sample_type(options_, samples);
    if (samples.device >= 0) throw OptionError("a stream takes samples in host memory");
    Channel& channel = channels_[checked(number)];
    if (channel.closed) throw OptionError(fmt::format("channel {} is closed", number));
    // A long push is taken in pieces, so that memory follows the batch and not the caller's array.
    const std::size_t full = engine_.appetite() * tiling_.phases * tiling_.hop;
    for (std::size_t first = 0; first < samples.size;) {
      const SignalView piece = samples.part(first, std::min(samples.size - first, full - std::min(waiting_, full - 1)));
      append(channel, piece);
      first += piece.size;
      if (waiting_ >= full) advance();
    }
  }

  void close(std::uint32_t number) {
    Channel& channel = channels_[checked(number)];
    end_segment(channel);
    channel.closed = true;
  }

  void close_all() {
    for (const std::uint32_t number : unfinished_) close(number);
  }

  [[nodiscard]] bool done(std::uint32_t number) const {
    const Channel& channel = channels_[checked(number)];
    return channel.closed && channel.segments.empty();
  }

  [[nodiscard]] std::size_t delay() const {
    if (!tiling_.overlapping()) return 1;
    // The trend looks a window ahead. Each phase then waits for its next window and for that one's extension.
    const std::int64_t per_phase = tiling_.window + 2 * tiling_.phases * tiling_.hop;
    return static_cast<std::size_t>(tiling_.window + tiling_.hop + 1 + tiling_.phases * per_phase);
  }

  Result take() { return std::exchange(finished_, {}); }

  void advance() {
    const detail::Stopwatch stopwatch;
    std::vector<detail::Segment*> segments;
    for (const std::uint32_t number : unfinished_) {
      for (detail::Segment& segment : channels_[number].segments) segments.push_back(&segment);
    }
    const auto for_each_segment = [&](const auto& step) {
      if (!tiling_.overlapping()) return;
      engine_.pool().for_each(segments.size(), [&](std::size_t i, int) { step(*segments[i]); });
    };
    for_each_segment([](detail::Segment& segment) { segment.remove_trends(); });
    for (int phase = 0; phase < tiling_.phases; ++phase) {
      fit(phase, segments);
      for_each_segment([phase](detail::Segment& segment) { segment.subtract(phase); });
    }
    hand_over();
    waiting_ = 0;
    finished_.timing.total += stopwatch.seconds();
  }

 private:
  struct Channel {
    std::list<detail::Segment> segments;
    std::int64_t position = 0;
    std::uint64_t windows = 0;
    bool closed = false;
  };

  [[nodiscard]] std::uint32_t checked(std::uint32_t number) const {
    if (number >= channels_.size()) throw OptionError(fmt::format("the stream has no channel {}", number));
    return number;
  }

  static void end_segment(Channel& channel) {
    if (!channel.segments.empty()) channel.segments.back().close();
  }

  void append(Channel& channel, const SignalView& samples) {
    for (std::size_t first = 0; first < samples.size;) {
      std::size_t count = run_length(samples, first, true);
      if (count == 0) {
        count = run_length(samples, first, false);
        end_segment(channel);
      } else {
        if (channel.segments.empty() || channel.segments.back().closed()) {
          channel.segments.emplace_back(options_, tiling_, channel.position);
          waiting_ += tiling_.hop;  // however short, it takes a window
        }
        channel.segments.back().append(samples.part(first, count));
        waiting_ += count;
      }
      first += count;
      channel.position += static_cast<std::int64_t>(count);
    }
  }

  void fit(int phase, const std::vector<detail::Segment*>& segments) {
    std::vector<detail::WindowInput> inputs;
    std::vector<detail::Segment*> owners;
    for (detail::Segment* segment : segments) {
      segment->collect(phase, inputs);
      owners.resize(inputs.size(), segment);
    }
    engine_.fit(inputs, -1, [&](std::size_t first, const Result& fits) {
      std::span<const Atom> atoms = fits.atoms;
      for (const WindowSummary& summary : fits.windows) {
        owners[first++]->accept(phase, summary, atoms.first(summary.atoms));
        atoms = atoms.subspan(summary.atoms);
      }
      finished_.timing += fits.timing;
      accepted_ += fits.atoms.size();
    });
  }

  void hand_over() {
    if (finished_.atoms.empty()) finished_.atoms.reserve(accepted_);
    accepted_ = 0;
    for (const std::uint32_t number : unfinished_) {
      Channel& channel = channels_[number];
      while (!channel.segments.empty()) {
        channel.segments.front().hand_over(number, channel.windows, finished_);
        if (!channel.segments.front().done()) break;
        channel.segments.pop_front();
      }
    }
    std::erase_if(unfinished_, [this](std::uint32_t number) { return done(number); });
  }

  detail::Engine& engine_;
  const Options& options_;
  detail::Tiling tiling_;
  std::deque<Channel> channels_;
  std::set<std::uint32_t> unfinished_;
  std::size_t waiting_ = 0;   // samples pushed since the last fit
  std::size_t accepted_ = 0;  // atoms found since the last hand-over
  Result finished_;
};

Stream::Stream(Plan& plan) : impl_(std::make_unique<Impl>(*plan.engine_)) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

std::uint32_t Stream::add_channel(std::int64_t first_sample) { return impl_->add_channel(first_sample); }
void Stream::push(std::uint32_t channel, SignalView samples) { impl_->push(channel, samples); }
void Stream::close(std::uint32_t channel) { impl_->close(channel); }
bool Stream::done(std::uint32_t channel) const { return impl_->done(channel); }
std::size_t Stream::delay() const { return impl_->delay(); }
Result Stream::take() { return impl_->take(); }

Result Stream::flush() {
  impl_->advance();
  return take();
}

Result Stream::finish() {
  impl_->close_all();
  return flush();
}

}  // namespace act
