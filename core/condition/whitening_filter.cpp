#include "core/condition/whitening_parts.hpp"

#include <act/error.hpp>

#include <algorithm>
#include <bit>
#include <deque>
#include <limits>
#include <numbers>

namespace act {
namespace {

using namespace detail::whitening;
using detail::Fourier, detail::Sample, detail::Samples;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t restoring_length = 4;  // in segments: the inverse of a notch rings longer than the notch

const Whitening& checked(const Whitening& whitening) {
  const auto valid = [](const std::vector<double>& values) {
    return std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value) && value >= 0; });
  };
  const std::size_t segment = whitening.segment();
  if (!std::has_single_bit(segment) || segment < 16 || segment > max_window || is_gap(whitening.offset) ||
      whitening.noise.size() != whitening.gain.size() || !valid(whitening.noise) || !valid(whitening.gain)) {
    throw Error("the whitening filter is malformed");
  }
  return whitening;
}

/// Its transform is never negative, so the filter has no zero within the band and can be undone.
double bohman(double x) {
  return (1 - x) * std::cos(std::numbers::pi * x) + std::sin(std::numbers::pi * x) / std::numbers::pi;
}

double flat_then_fading(double x) { return x < 0.5 ? 1 : std::pow(std::sin(std::numbers::pi * x), 2); }

/// The response, on the bins of a longer transform, of a zero-phase filter whose taps are tapered by window(0 to 1).
Samples refined(const Samples& response, double (*window)(double), std::size_t size, Fourier& fourier) {
  const Samples taps = fourier.inverse(response);
  const std::size_t half = taps.size() / 2;
  Samples padded(size);
  for (std::size_t lag = 0; lag < half; ++lag) {
    const double weight = window(static_cast<double>(lag) / static_cast<double>(half));
    padded[lag] = weight * taps[lag];
    padded[(size - lag) % size] = weight * taps[(taps.size() - lag) % taps.size()];
  }
  return fourier.forward(padded);
}

/// The inverse of the filter as it is applied, fading where the band does.
Samples restoring_response(const Whitening& whitening, Fourier& fourier) {
  const std::size_t bins = whitening.gain.size();
  std::vector<double> in_band(bins);
  for (std::size_t k = 0; k < bins; ++k) in_band[k] = whitening.gain[k] * whitening.noise[k];
  const double full = *std::max_element(in_band.begin(), in_band.end());

  const Samples gain(whitening.gain.begin(), whitening.gain.end());
  Samples response = refined(gain, bohman, restoring_length * whitening.segment(), fourier);
  for (std::size_t k = 0; k < response.size(); ++k) {
    const std::size_t below = k / restoring_length;
    const double weight = std::lerp(in_band[below], in_band[(below + 1) % bins],
                                    static_cast<double>(k % restoring_length) / restoring_length);
    response[k] = weight > 0 && response[k].real() > 0 ? std::pow(weight / full, 2) / response[k].real() : 0;
  }
  return response;
}

}  // namespace

/// Overlap-save convolution, in blocks at fixed places.
class WhiteningFilter::Impl {
 public:
  Impl(const Whitening& whitening, Direction direction)
      : complex_(checked(whitening).complex), fourier_(whitening.complex) {
    if (direction == Direction::whiten) {
      reach_ = whitening.segment() / 2;
      offset_in_ = whitening.offset;
      response_ = refined({whitening.gain.begin(), whitening.gain.end()}, bohman, block(), fourier_);
      filler_.emplace(whitening);
    } else {
      reach_ = restoring_length * whitening.segment() / 2;
      offset_out_ = whitening.offset;
      response_ = refined(restoring_response(whitening, fourier_), flat_then_fading, block(), fourier_);
    }
    lead_to_drop_ = margin() - reach_;
    queue(Samples(margin(), missing), false);
  }

  std::vector<double> push(SignalView view) {
    if (finished_) throw Error("the whitening filter has been finished");
    std::vector<double> out;
    for (std::size_t first = 0; first < view.size; first += block()) {
      Samples samples = copy_of(view.part(first, std::min(block(), view.size - first)), complex_);
      for (std::size_t n = 0; n < samples.size(); ++n) {
        if (is_gap(samples[n])) gaps_.push_back(pushed_ + n);
        samples[n] -= offset_in_;
      }
      pushed_ += samples.size();
      queue(std::move(samples), false);
      while (waiting_.size() >= block()) convolve(out);
    }
    return out;
  }

  std::vector<double> finish() {
    finished_ = true;
    queue(Samples(margin(), missing), true);
    std::vector<double> out;
    while (returned_ < pushed_) {
      waiting_.resize(std::max(waiting_.size(), block()));
      convolve(out);
    }
    return out;
  }

 private:
  [[nodiscard]] std::size_t block() const { return 8 * reach_; }
  /// The gap that stands for what lies beyond each end.
  [[nodiscard]] std::size_t margin() const { return filler_ ? 2 * filler_->extent() : reach_; }

  void queue(Samples samples, bool last) {
    if (filler_) {
      samples = filler_->push(samples, last);
    } else {
      // The best guess at missing white noise is zero.
      std::replace_if(samples.begin(), samples.end(), is_gap, 0);
    }
    const std::size_t dropped = std::min(lead_to_drop_, samples.size());
    lead_to_drop_ -= dropped;
    waiting_.insert(waiting_.end(), samples.begin() + static_cast<std::ptrdiff_t>(dropped), samples.end());
  }

  void convolve(std::vector<double>& out) {
    Samples spectrum = fourier_.forward(std::span(waiting_).first(block()));
    for (std::size_t k = 0; k < spectrum.size(); ++k) spectrum[k] *= response_[k].real();
    Samples whole = fourier_.inverse(spectrum);
    const auto filtered = std::span(whole).subspan(reach_, std::min(block() - 2 * reach_, pushed_ - returned_));
    for (; !gaps_.empty() && gaps_.front() < returned_ + filtered.size(); gaps_.pop_front())
      filtered[gaps_.front() - returned_] = {missing, missing};
    returned_ += filtered.size();
    const std::size_t before = out.size();
    out.resize(before + (complex_ ? 2 : 1) * filtered.size());
    for (double* value = out.data() + before; const Sample sample : filtered) {
      *value++ = sample.real() + offset_out_.real();
      if (complex_) *value++ = sample.imag() + offset_out_.imag();
    }
    waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(block() - 2 * reach_));
  }

  bool complex_;
  Fourier fourier_;
  std::size_t reach_ = 0;  ///< taps on each side
  Sample offset_in_;
  Sample offset_out_;
  Samples response_;
  std::optional<GapFiller> filler_;
  std::size_t lead_to_drop_ = 0;
  Samples waiting_;  ///< from reach_ before the next sample to return
  std::size_t pushed_ = 0;
  std::size_t returned_ = 0;
  std::deque<std::size_t> gaps_;  ///< the missing samples that have not been returned
  bool finished_ = false;
};

WhiteningFilter::WhiteningFilter(const Whitening& whitening, Direction direction)
    : impl_(std::make_unique<Impl>(whitening, direction)) {}
WhiteningFilter::WhiteningFilter(WhiteningFilter&&) noexcept = default;
WhiteningFilter& WhiteningFilter::operator=(WhiteningFilter&&) noexcept = default;
WhiteningFilter::~WhiteningFilter() = default;

std::vector<double> WhiteningFilter::push(SignalView samples) { return impl_->push(samples); }
std::vector<double> WhiteningFilter::finish() { return impl_->finish(); }

}  // namespace act
