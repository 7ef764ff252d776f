#pragma once

#include <vector>

namespace act::detail {

/// Weights that rise from nothing and fall again as sin^2.
std::vector<double> taper_of(std::size_t count);

/// Weights for the fit of a line, with all that depends on them alone.
struct Taper {
  explicit Taper(std::vector<double> given);

  std::vector<double> weights;
  std::vector<double> places;  ///< counted from the middle
  std::vector<double> levers;  ///< each weight times its distance from `centre`
  double total;
  double centre;
  double spread;
};

/// The value at place `at` of a line, or with `sloped` false a constant, fitted to every `stride`-th of `values`.
/// The taper keeps tones and bursts from leaking into it, and clicks are left out.
double local_trend(const double* values, int stride, const Taper& taper, bool sloped, double at);
/// The same, from those of the values that are finite; 0 if none is.
double local_trend_despite_gaps(const double* values, int stride, const Taper& taper, bool sloped, double at);

}  // namespace act::detail
