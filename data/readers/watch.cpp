#include "data/readers/watch.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/samples.hpp"

namespace act::io {

void ChannelWatch::Plateau::observe(double value, double step, double finest_step) {
  if (value > level) samples = 0;
  level = value;
  // The crest of a coarsely quantised wave is flat too, but it is reached by the finest step.
  if (step != 0) {
    entry = step;
  } else if (entry > 4 * finest_step) {
    ++samples;
  }
}

void ChannelWatch::find_flat_tops(std::span<const double> block) {
  for (const double value : block) {
    const double step = std::abs(value - previous_);
    previous_ = value;
    if (step > 0) {
      ++changes_;
      if (step < finest_step_) finest_step_ = step;
    }
    if (value >= top_.level) top_.observe(value, step, finest_step_);
    if (-value >= bottom_.level) bottom_.observe(-value, step, finest_step_);
  }
}

void ChannelWatch::observe(std::span<double> block) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Range open = rails_.value_or(Range{-infinity, infinity});
  // Nearly every block is ordinary, and this form of the test runs on vectors.
  std::uint64_t signs = ~std::uint64_t{0};
  for (const double value : block)
    signs &= std::bit_cast<std::uint64_t>(open.low - value) & std::bit_cast<std::uint64_t>(value - open.high);
  const bool is_ordinary = signs >> 63 != 0 && all_finite(block);
  for (std::size_t i = 0; !is_ordinary && i < block.size(); ++i) {
    if (!std::isfinite(block[i])) {
      block[i] = std::numeric_limits<double>::quiet_NaN();
      if (!first_gap_) first_gap_ = seen_ + i;
    } else if (block[i] <= open.low || block[i] >= open.high) {
      ++at_rails_;
    }
  }
  if (!rails_) find_flat_tops(block);
  seen_ += block.size();
}

void ChannelWatch::skip(std::uint64_t missing) {
  if (missing > 0 && !first_gap_) first_gap_ = seen_;
}

bool ChannelWatch::is_railed() const {
  // A square wave or a train of pulses is flat by nature.
  const std::uint64_t flat = changes_ > seen_ / 10 ? top_.samples + bottom_.samples : 0;
  return at_rails_ + flat >= std::max<std::uint64_t>(16, seen_ / 100);
}

}  // namespace act::io
