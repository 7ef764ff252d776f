// The pieces behind <act/whitening.hpp>.
#pragma once

#include <act/signal.hpp>
#include <act/whitening.hpp>

#include <cmath>

#include "core/condition/fourier.hpp"

namespace act::detail::whitening {

inline bool is_gap(Sample sample) { return std::isnan(sample.real() * 0 + sample.imag() * 0); }

/// Throws Error unless the samples are in host memory and of the stated kind.
Samples copy_of(SignalView view, bool complex);

/// Continues a signal into its gaps and past its ends by linear prediction from its noise spectrum.
/// Zeros there would make a step as large as the strongest noise, and a step spreads over every frequency.
class GapFiller {
 public:
  explicit GapFiller(const Whitening& whitening);

  /// How far a prediction reaches before it has faded to zero. Twice this many gap samples end a signal.
  [[nodiscard]] std::size_t extent() const { return extent_; }
  /// Returns the next samples, with no gaps. With `last`, returns all that are left.
  Samples push(std::span<const Sample> samples, bool last);

 private:
  [[nodiscard]] const Samples& predictor_for(std::size_t known) const;
  void add_prediction(std::size_t first, std::size_t length, std::size_t known, bool backward);
  void bridge(std::size_t first, std::size_t length, std::size_t following);
  bool fill_next_gap(bool last);

  std::size_t extent_;
  std::vector<Samples> predictors_;  ///< of order 0, 1, 2, 4, 8, ...
  Samples buffer_;                   ///< finished samples that predictions start from, then waiting ones
  std::size_t finished_ = 0;
  bool in_long_gap_ = false;
};

}  // namespace act::detail::whitening
