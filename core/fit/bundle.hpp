// Loops that take one shape through several planes at once, so that its samples are computed once for them all.
// Like those of sample_loops.hpp, they are the GPU's kernels and the CPU's reference.
#pragma once

#include "core/fit/sample_loops.hpp"

namespace act::detail {

/// Their sums fill a GPU's warp and most of a CPU's vector registers.
inline constexpr int bundle_size = 4;

template <class Real>
struct Bundle {
  Real* planes[bundle_size];  ///< past `count`, the last again
  int count;
};

/// This thread's share of each plane's sums of x g v^k: by plane, then k, then real and imaginary part.
template <int powers, class Real, class Team>
ACT_HD void partial_projections(const Team& team, const Bundle<Real>& bundle, const Shape<Real>& shape, Support range,
                                Real* totals) {
  const Real per_width = 1 / shape.width;
  for (int n = first_own_sample(team, range.first); n < range.last; n += Team::size()) {
    const Real u = Real(n) - shape.time;
    const Real v = u * per_width;
    Complex<Real> g = shape.carrier(u) * bell(v * v);
    ACT_UNROLL
    for (int k = 0; k < powers; ++k, g = g * v) {
      ACT_UNROLL
      for (int p = 0; p < bundle_size; ++p) {
        totals[2 * (p * powers + k)] += g.re * bundle.planes[p][n];
        totals[2 * (p * powers + k) + 1] += g.im * bundle.planes[p][n];
      }
    }
  }
}

/// Adds to each plane the real part of its factor times g.
template <class Real, class Team>
ACT_HD void spread_samples(const Team& team, const Bundle<Real>& bundle, const Shape<Real>& shape, Support range,
                           const Complex<Real> (&factors)[bundle_size]) {
  const Real per_width = 1 / shape.width;
  for (int n = first_own_sample(team, range.first); n < range.last; n += Team::size()) {
    const Real u = Real(n) - shape.time;
    const Complex<Real> g = shape.carrier(u) * bell(square(u * per_width));
    Real sums[bundle_size];
    ACT_UNROLL
    for (int p = 0; p < bundle_size; ++p) sums[p] = bundle.planes[p][n] + (factors[p] * g).re;
    ACT_UNROLL
    for (int p = 0; p < bundle_size; ++p) {
      if (p < bundle.count) bundle.planes[p][n] = sums[p];
    }
  }
}

}  // namespace act::detail
