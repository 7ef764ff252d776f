#pragma once

#include <act/options.hpp>
#include <act/signal.hpp>

#include <complex>
#include <memory>
#include <optional>
#include <vector>

namespace act {

/// A zero-phase filter that turns a recording's own noise, within a band, into white noise of variance 1.
///
/// Element k of `noise` and `gain` is at k * rate / segment() Hz, for k = 0 to segment() / 2. For a complex signal
/// k runs to segment() - 1, and the upper half holds the negative frequencies. The filter's taps are the inverse
/// Fourier transform of `gain` under a Bohman window of segment() samples.
struct Whitening {
  double rate = 0;
  bool complex = false;
  std::complex<double> offset;  ///< taken out before the filter
  std::vector<double> noise;    ///< amplitude spectral density, in the signal's unit per root Hz; one-sided if real
  std::vector<double> gain;     ///< zero outside the band; zero everywhere for a constant signal

  [[nodiscard]] std::size_t segment() const { return complex || gain.empty() ? gain.size() : 2 * (gain.size() - 1); }
};

/// Measures a channel's noise as the median spectrum of overlapping segments, which loud events do not move.
/// Segments last about four seconds, or less where the recording is short. Memory is bounded.
class NoiseEstimator {
 public:
  NoiseEstimator(double rate, bool complex);
  NoiseEstimator(NoiseEstimator&&) noexcept;
  NoiseEstimator& operator=(NoiseEstimator&&) noexcept;
  ~NoiseEstimator();

  /// Appends samples in host memory; those that are not finite are gaps.
  void push(SignalView samples);
  /// The filter for all that was pushed. Throws Error if that is too little to have a spectrum.
  [[nodiscard]] Whitening whitening(const std::optional<Range>& band = {}) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// Applies a Whitening, or undoes it within its band, as samples arrive. The output does not depend on how they are
/// split between calls. In all it is as long as the input and not shifted, with NaN in the same gaps.
class WhiteningFilter {
 public:
  enum class Direction { whiten, restore };

  /// Throws Error if the whitening is malformed.
  explicit WhiteningFilter(const Whitening& whitening, Direction direction = Direction::whiten);
  WhiteningFilter(WhiteningFilter&&) noexcept;
  WhiteningFilter& operator=(WhiteningFilter&&) noexcept;
  ~WhiteningFilter();

  /// Returns the next finished samples, which lag by a few segments; complex ones as I, Q, I, Q, ...
  std::vector<double> push(SignalView samples);
  /// Ends the channel and returns the rest.
  std::vector<double> finish();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace act
