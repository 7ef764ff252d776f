#include "core/condition/whitening_parts.hpp"

#include <act/error.hpp>

#include <algorithm>
#include <deque>
#include <numbers>

namespace act {
namespace {

using namespace detail::whitening;
using detail::Fourier, detail::Sample, detail::Samples;
using Spectrum = std::vector<double>;

constexpr std::size_t shortest_segment = 16;
constexpr std::size_t enough_segments = 15;
constexpr std::size_t fewest_segments = 3;
constexpr std::size_t plenty_of_segments = 1000;

std::size_t longest_segment(double rate) {
  std::size_t size = 256;
  while (size < 65536 && static_cast<double>(size) < 3.96 * rate) size *= 2;
  return size;
}

/// The median of each bin in bounded memory: a full tier is replaced by its median in the tier above (a remedian).
class MedianSpectrum {
 public:
  void add(Spectrum spectrum, std::size_t tier = 0) {
    if (tiers_.size() == tier) tiers_.emplace_back();
    tiers_[tier].push_back(std::move(spectrum));
    if (tiers_[tier].size() < tier_size) return;
    Spectrum median = median_of(tier, tier + 1);
    tiers_[tier].clear();
    add(std::move(median), tier + 1);
  }

  [[nodiscard]] Spectrum median() const { return median_of(0, tiers_.size()); }

 private:
  static constexpr std::size_t tier_size = 63;

  [[nodiscard]] Spectrum median_of(std::size_t first, std::size_t last) const {
    Spectrum median(tiers_[last - 1].front().size());
    std::vector<std::pair<double, double>> values;  // each with the number of segments it stands for
    for (std::size_t bin = 0; bin < median.size(); ++bin) {
      values.clear();
      double weight = 1;
      double total = 0;
      for (std::size_t tier = first; tier < last; ++tier, weight *= tier_size) {
        for (const Spectrum& spectrum : tiers_[tier]) values.emplace_back(spectrum[bin], weight);
        total += weight * static_cast<double>(tiers_[tier].size());
      }
      auto middle = values.begin();
      if (last == first + 1) {
        middle += static_cast<std::ptrdiff_t>(values.size() / 2);
        std::nth_element(values.begin(), middle, values.end());
      } else {
        std::sort(values.begin(), values.end());
        for (double below = middle->second; below <= total / 2; below += middle->second) ++middle;
      }
      median[bin] = middle->first;
    }
    return median;
  }

  std::vector<std::vector<Spectrum>> tiers_;
};

/// Welch's method at one segment length. Segments that hold a gap, or are constant, are left out.
class Periodograms {
 public:
  explicit Periodograms(std::size_t size) : window_(size) {
    for (std::size_t i = 0; i < size; ++i) {
      window_[i] = std::pow(std::sin(std::numbers::pi * static_cast<double>(i) / static_cast<double>(size)), 2);
    }
  }

  void push(const Samples& samples, Fourier& fourier) {
    for (auto next = samples.begin(); next != samples.end();) {
      const auto end = next + std::min(samples.end() - next, static_cast<std::ptrdiff_t>(size() - segment_.size()));
      const auto after_gaps = std::find_if(std::reverse_iterator(end), std::reverse_iterator(next), is_gap).base();
      if (after_gaps != next) segment_.clear();
      segment_.insert(segment_.end(), after_gaps, next = end);
      if (segment_.size() < size()) continue;
      // The median of a thousand segments is steady, so a long recording is sampled: evenly, by the golden ratio.
      if (count_ < plenty_of_segments || static_cast<std::uint8_t>(++passed_ * 0x9E3779B97F4A7C15 >> 56) < 32)
        add_segment(fourier);
      segment_.erase(segment_.begin(), segment_.begin() + static_cast<std::ptrdiff_t>(size() / 2));
    }
  }

  [[nodiscard]] std::size_t size() const { return window_.size(); }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] Sample mean() const { return mean_; }

  /// Power in each bin, such that white noise of variance 1 gives 1.
  [[nodiscard]] Spectrum power() const {
    Spectrum power = spectra_.median();
    // A periodogram's median is ln 2 times its mean, and a Hann window keeps 3/8 of the energy.
    const auto length = static_cast<double>(size());
    for (double& bin : power) bin /= std::numbers::ln2 * 0.375 * length;
    // Each segment lost its mean, so what lies at 0 Hz shows in how the means wander.
    power[0] = std::max(power[1], length * spread_of_means_ / static_cast<double>(count_));
    // Rounding error is the least noise there can be; without a floor a noise-free signal would be divided by zero.
    for (double& bin : power) bin = std::max(bin, 1e-24 * largest_variance_);
    return power;
  }

 private:
  void add_segment(Fourier& fourier) {
    if (std::all_of(segment_.begin(), segment_.end(), [&](Sample sample) { return sample == segment_[0]; })) return;
    Sample mean;
    for (const Sample sample : segment_) mean += sample;
    mean /= static_cast<double>(size());
    Samples tapered(size());
    double energy = 0;
    for (std::size_t i = 0; i < size(); ++i) {
      energy += std::norm(segment_[i] - mean);
      tapered[i] = (segment_[i] - mean) * window_[i];
    }
    Spectrum power;
    for (const Sample bin : fourier.forward(tapered)) power.push_back(std::norm(bin));
    spectra_.add(std::move(power));
    largest_variance_ = std::max(largest_variance_, energy / static_cast<double>(size()));
    const Sample step = mean - mean_;
    mean_ += step / static_cast<double>(++count_);
    spread_of_means_ += std::real(step * std::conj(mean - mean_));
  }

  std::vector<double> window_;
  Samples segment_;
  MedianSpectrum spectra_;
  std::size_t count_ = 0;
  std::uint64_t passed_ = 0;
  Sample mean_;
  double spread_of_means_ = 0;
  double largest_variance_ = 0;
};

/// Smooths away the scatter of the estimate, which would become echoes, but keeps the lines that stand above it.
/// Then widens every peak by as much as the filter leaks, so that its notches reach their full depth.
Spectrum smoothed(const Spectrum& power, std::size_t segment, std::size_t segments) {
  const auto size = static_cast<std::ptrdiff_t>(segment);
  const auto bin_at = [&](std::size_t bin, std::ptrdiff_t offset) {
    const auto wrapped = static_cast<std::size_t>((static_cast<std::ptrdiff_t>(bin) + offset + size) % size);
    return wrapped < power.size() ? wrapped : segment - wrapped;
  };
  const std::ptrdiff_t reach = std::min<std::ptrdiff_t>(8, size / 16);
  const double line_ratio = std::max(2.0, 1 + 7 / std::sqrt(static_cast<double>(segments)));
  Spectrum result(power.size());
  Spectrum near;
  for (std::size_t bin = 0; bin < power.size(); ++bin) {
    near.clear();
    for (std::ptrdiff_t offset = -reach; offset <= reach; ++offset) near.push_back(power[bin_at(bin, offset)]);
    std::nth_element(near.begin(), near.begin() + reach, near.end());
    result[bin] = std::max(result[bin], near[reach]);
    if (power[bin] <= line_ratio * near[reach]) continue;
    for (std::ptrdiff_t offset = -2; offset <= 2; ++offset) {
      double& neighbour = result[bin_at(bin, offset)];
      neighbour = std::max(neighbour, power[bin]);
    }
  }
  // The window's response beyond d bins adds up to less than 1 / d^3 in amplitude.
  const Spectrum peaks = result;
  for (std::ptrdiff_t distance = 2; distance <= std::min<std::ptrdiff_t>(64, size / 2); ++distance) {
    const double leak = std::pow(static_cast<double>(distance), -6);
    for (std::size_t bin = 0; bin < power.size(); ++bin) {
      result[bin] = std::max({result[bin], leak * peaks[bin_at(bin, distance)], leak * peaks[bin_at(bin, -distance)]});
    }
  }
  return result;
}

/// 1 within the band, falling smoothly to 0 outside it: a sharp edge would ring.
double band_weight(double frequency, const Range& band, double bin_width) {
  if (band.contains(frequency)) return 1;
  const double edge = frequency < band.low ? band.low : band.high;
  const double slope = std::max(2 * bin_width, 0.1 * std::min(std::abs(edge), band.high - band.low));
  const double outside = std::abs(frequency - edge) / slope;
  return outside < 1 ? std::pow(std::cos(std::numbers::pi / 2 * outside), 2) : 0;
}

}  // namespace

/// The length is not known ahead, so every segment length is tried until a longer one has enough segments.
class NoiseEstimator::Impl {
 public:
  Impl(double rate, bool complex) : rate_(rate), complex_(complex), fourier_(complex) {
    if (!(rate > 0) || !std::isfinite(rate)) throw OptionError("rate must be a positive number");
    for (std::size_t size = longest_segment(rate); size >= shortest_segment; size /= 2) scales_.emplace_back(size);
  }

  void push(SignalView view) {
    constexpr std::size_t piece = 16384;
    for (std::size_t first = 0; first < view.size; first += piece) {
      const Samples samples = copy_of(view.part(first, std::min(piece, view.size - first)), complex_);
      for (const Sample sample : samples) {
        if (varies_) break;
        if (is_gap(sample)) continue;
        if (!first_sample_) first_sample_ = sample;
        varies_ = varies_ || sample != *first_sample_;
      }
      for (std::size_t i = 0; i < scales_.size(); ++i) {
        scales_[i].push(samples, fourier_);
        while (scales_[i].count() >= enough_segments && scales_.size() > i + 1) scales_.pop_back();
      }
    }
  }

  [[nodiscard]] Whitening whitening(const std::optional<Range>& band) const {
    const Periodograms& scale = scales_.back();
    const std::size_t segment = scale.size();
    const std::vector<double> zeros(complex_ ? segment : segment / 2 + 1);
    Whitening result{rate_, complex_, first_sample_.value_or(0), zeros, zeros};
    if (!varies_) return result;
    if (scale.count() < fewest_segments) {
      throw Error("too short to whiten: a noise spectrum needs 32 samples in a row; leave out `whiten`");
    }

    result.offset = scale.mean();
    const Spectrum power = smoothed(scale.power(), segment, scale.count());
    const double bin_width = rate_ / static_cast<double>(segment);
    double variance = 0;
    for (std::size_t bin = 0; bin < power.size(); ++bin) {
      if (!std::isnormal(power[bin])) throw Error("the samples are too large or too small to whiten");
      const double frequency = static_cast<double>(bin) * bin_width - (bin > segment / 2 ? rate_ : 0);
      const double weight = band ? band_weight(frequency, *band, bin_width) : 1;
      const bool mirrored = !complex_ && bin > 0 && bin < segment / 2;
      variance += (mirrored ? 2 : 1) * weight * weight / static_cast<double>(segment);
      result.noise[bin] = std::sqrt(power[bin] * (complex_ ? 1 : 2) / rate_);
      result.gain[bin] = weight / std::sqrt(power[bin]);
    }
    if (!(variance > 0)) throw OptionError("the band to whiten lies outside the signal's; change `freq`");
    for (double& gain : result.gain) gain /= std::sqrt(variance);
    return result;
  }

 private:
  double rate_;
  bool complex_;
  Fourier fourier_;
  std::deque<Periodograms> scales_;  ///< longest first
  std::optional<Sample> first_sample_;
  bool varies_ = false;
};

NoiseEstimator::NoiseEstimator(double rate, bool complex) : impl_(std::make_unique<Impl>(rate, complex)) {}
NoiseEstimator::NoiseEstimator(NoiseEstimator&&) noexcept = default;
NoiseEstimator& NoiseEstimator::operator=(NoiseEstimator&&) noexcept = default;
NoiseEstimator::~NoiseEstimator() = default;

void NoiseEstimator::push(SignalView samples) { impl_->push(samples); }
Whitening NoiseEstimator::whitening(const std::optional<Range>& band) const { return impl_->whitening(band); }

}  // namespace act
