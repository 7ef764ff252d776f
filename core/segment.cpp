#include "core/segment.hpp"

#include <algorithm>
#include <limits>

#include "core/local_trend.hpp"

namespace act::detail {
namespace {

constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max() / 2;
constexpr double cut_within_widths = 3;

}  // namespace

Tiling::Tiling(const Options& options)
    : window(static_cast<std::int64_t>(options.window)),
      hop(std::max<std::int64_t>(1,
                                 window - static_cast<std::int64_t>(*options.overlap * static_cast<double>(window)))),
      margin((window - hop) / 2),
      phases(static_cast<int>((window + hop - 1) / hop)) {
  if (overlapping()) taper = taper_of(2 * window);
}

void place_atom(Atom& atom, std::int64_t first, std::int64_t last, double rate) {
  atom.time += seconds(first, rate);
  atom.start = seconds(first, rate);
  atom.end = seconds(last, rate);
}

bool is_cut(const Atom& atom, std::int64_t first, std::int64_t last, double rate) {
  if (std::isnan(atom.width)) return atom.cut;  // a user's atom, which its back end has judged
  const double strong = cut_within_widths * atom.width;
  const double half_sample = 0.5 / rate;
  return std::max(atom.start, atom.time - strong) < seconds(first, rate) + half_sample ||
         std::min(atom.end, atom.time + strong) > seconds(last, rate) - half_sample;
}

Segment::Segment(const Options& options, const Tiling& tiling, std::int64_t first_sample)
    : options_(options), tiling_(tiling), first_sample_(first_sample), planes_(options.complex ? 2 : 1) {
  for (int phase = 0; phase < tiling.phases; ++phase) progress_.push_back({phase, phase, phase});
}

void Segment::append(const SignalView& samples) {
  const auto copy = [&](const auto* values) { raw_.insert(raw_.end(), values, values + samples.size * planes_); };
  if (samples.type == SampleType::float32 || samples.type == SampleType::complex64) {
    copy(static_cast<const float*>(samples.data));
  } else {
    copy(static_cast<const double*>(samples.data));
  }
  length_ += static_cast<std::int64_t>(samples.size);
}

std::int64_t Segment::window_count() const {
  if (!closed_) return unbounded / tiling_.hop;
  return (std::max<std::int64_t>(length_ - tiling_.window, 0) + tiling_.hop - 1) / tiling_.hop + 1;
}

std::int64_t Segment::end_of(std::int64_t window) const {
  return std::min(start_of(window) + tiling_.window, closed_ ? length_ : unbounded);
}

std::int64_t Segment::inner_start(std::int64_t window) const {
  return window == 0 ? 0 : window >= window_count() ? length_ : start_of(window) + tiling_.margin;
}

std::int64_t Segment::settled_before(int phase, bool extension) const {
  // While the segment is open, a window is not known to be other than the last until a sample follows it.
  std::int64_t settled = closed_ ? unbounded : length_ - 1;
  const auto wait_for = [&](std::int64_t window, std::int64_t first_touched) {
    if (window < window_count()) settled = std::min(settled, first_touched);
  };
  if (!tiling_.overlapping()) return settled;
  wait_for(trends_removed_, inner_start(trends_removed_));
  for (int p = 0; p < phase; ++p) wait_for(progress_[p].extended, start_of(progress_[p].extended) - tiling_.window / 2);
  if (extension) wait_for(progress_[phase].subtracted, start_of(progress_[phase].subtracted));
  return settled;
}

double Segment::energy(const std::vector<double>& samples, std::int64_t first, std::int64_t last) const {
  double total = 0;
  for (std::int64_t i = (first - base_) * planes_; i < (last - base_) * planes_; ++i) total += square(samples[i]);
  return total;
}

Segment::Fit& Segment::fit_of(std::int64_t window) {
  while (static_cast<std::int64_t>(fits_.size()) <= window - handed_over_) fits_.emplace_back();
  return fits_[window - handed_over_];
}

/// From two windows' length about the sample, or as much as there is.
std::complex<double> Segment::trend_at(std::int64_t sample) const {
  if (options_.detrend == Detrend::none) return 0;
  const std::int64_t count = std::min(2 * tiling_.window, length_);
  const std::int64_t first = std::clamp<std::int64_t>(sample - count / 2, 0, length_ - count);
  const std::vector<double> shorter = taper_of(count < 2 * tiling_.window ? count : 0);
  const auto of_plane = [&](int plane) {
    return local_trend(&raw_[(first - base_) * planes_ + plane], planes_, shorter.empty() ? tiling_.taper : shorter,
                       options_.detrend == Detrend::linear, static_cast<double>(sample - first));
  };
  return {of_plane(0), planes_ == 2 ? of_plane(1) : 0};
}

/// The trend joins its local values at the windows' boundaries, so taking it out leaves no step for atoms to fit.
void Segment::remove_trends() {
  if (!tiling_.overlapping()) return;
  for (std::int64_t& window = trends_removed_; window < window_count(); ++window) {
    const std::int64_t first = inner_start(window);
    const std::int64_t last = inner_start(window + 1);
    if (!closed_ && length_ <= std::max(last, tiling_.window) + tiling_.window) break;
    const std::complex<double> offset = window == 0 ? trend_at(0) : next_trend_;
    next_trend_ = trend_at(last);
    const std::complex<double> slope = (next_trend_ - offset) / static_cast<double>(last - first);
    fit_of(window).summary.trend = {offset, slope * options_.rate};

    const double rounding = 64 * epsilon<double> * (std::abs(offset) + std::abs(next_trend_));
    for (std::int64_t n = first; n < last; ++n) {
      const std::complex<double> trend = offset + slope * static_cast<double>(n - first);
      for (int plane = 0; plane < planes_; ++plane) {
        const double value = at(raw_, n)[plane] - (plane == 0 ? trend.real() : trend.imag());
        detrended_.push_back(std::abs(value) <= rounding ? 0 : value);
      }
    }
    residual_.insert(residual_.end(), detrended_.end() - (last - first) * planes_, detrended_.end());
  }
}

void Segment::collect(int phase, std::vector<WindowInput>& inputs) const {
  const std::int64_t settled = settled_before(phase, false);
  const SampleType type = options_.complex ? SampleType::complex128 : SampleType::float64;
  for (std::int64_t k = progress_[phase].fitted; k < window_count() && end_of(k) <= settled; k += tiling_.phases) {
    const std::int64_t offset = (start_of(k) - base_) * planes_;
    const auto length = static_cast<int>(end_of(k) - start_of(k));
    if (tiling_.overlapping()) {
      const double reference = phase == 0 ? 0 : energy(detrended_, start_of(k), end_of(k));
      inputs.push_back({&residual_[offset], reference, length, type, Detrend::none});
    } else {
      inputs.push_back({&raw_[offset], 0, length, type, options_.detrend});
    }
  }
}

void Segment::subtract(int phase) {
  if (!tiling_.overlapping()) return;
  Progress& progress = progress_[phase];
  for (std::int64_t& window = progress.subtracted; window < progress.fitted; window += tiling_.phases) {
    for (Atom& atom : fit_of(window).atoms) {
      atom.energy = take_out(atom, std::llround(atom.start * options_.rate), std::llround(atom.end * options_.rate));
    }
  }
  const std::int64_t settled = settled_before(phase, true);
  for (std::int64_t& window = progress.extended;
       window < progress.subtracted && end_of(window) + tiling_.window / 2 <= settled; window += tiling_.phases) {
    for (Atom& atom : fit_of(window).atoms) extend(window, atom);
  }
}

void Segment::hand_over(std::uint32_t channel, std::uint64_t& number, Result& result) {
  const double rate = options_.rate;
  const std::int64_t settled = tiling_.overlapping() ? settled_before(tiling_.phases, false) : unbounded;
  for (std::int64_t& window = handed_over_; window < window_count(); ++window, ++number) {
    const std::int64_t first = inner_start(window);
    const std::int64_t last = inner_start(window + 1);
    if (window >= progress_[window % tiling_.phases].fitted || last > settled) break;
    Fit& fit = fits_.front();
    for (Atom& atom : fit.atoms) {
      atom.cut = is_cut(atom, 0, length_, rate);
      atom.time += seconds(first_sample_, rate);
      atom.start = seconds(first_sample_ + std::llround(atom.start * rate), rate);
      atom.end = seconds(first_sample_ + std::llround(atom.end * rate), rate);
      atom.channel = channel;
      atom.window = number;
    }
    result.atoms.insert(result.atoms.end(), fit.atoms.begin(), fit.atoms.end());
    WindowSummary& summary = result.windows.emplace_back(fit.summary);
    summary.start = seconds(first_sample_ + first, rate);
    summary.end = seconds(first_sample_ + last, rate);
    summary.number = number;
    summary.channel = channel;
    summary.atoms = static_cast<std::uint32_t>(fit.atoms.size());
    if (tiling_.overlapping()) {
      summary.signal_energy = energy(detrended_, first, last);
      summary.residual_energy = energy(residual_, first, last);
    }
    fits_.pop_front();
  }

  const std::int64_t needed = start_of(handed_over_) - (tiling_.overlapping() ? 2 * tiling_.window : 0);
  if (done() || needed <= base_) return;
  for (std::vector<double>* samples : {&raw_, &detrended_, &residual_}) {
    if (!samples->empty()) samples->erase(samples->begin(), samples->begin() + (needed - base_) * planes_);
  }
  base_ = needed;
}

}  // namespace act::detail
