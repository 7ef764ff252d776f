// The search of an explicit grid as a few small matrix products, with no stored dictionary.
//
// About a centre, the envelope and the chirp's phase C = pi chirp u^2 are even in u, and F = 2 pi frequency u is odd.
// With E and O the even and odd parts of the residual times the envelope, for u >= 0, the correlation at chirp +-|c| is
//
//     re = E . (cos F cos C) -+ O . (sin F sin C)        im = O . (sin F cos C) +- E . (cos F sin C)
//
// A row is a centre and a width; a column is a frequency and a |chirp|. A complex signal's imaginary plane adds as many
// terms again. A centre between samples breaks the symmetry, so there the two sides are summed apart.
#pragma once

#include "core/fit/layout.hpp"

namespace act::detail {

inline constexpr std::uint32_t no_atom = ~std::uint32_t(0);

/// Products 1 and 2 take the odd part.
ACT_HD bool takes_odd_part(int product) { return product == 1 || product == 2; }

struct FoldedCentre {
  int sample;
  int reach;            ///< how many u the window leaves
  std::uint32_t index;  ///< of its first atom; no_atom for padding
};

struct FoldedColumn {
  double frequency;
  double chirp;
  std::uint32_t index[2];  ///< for +chirp and -chirp; no_atom where the grid has none

  /// Factor `product` of the four in the order above.
  [[nodiscard]] ACT_HD double factor(int product, double u, bool imaginary_plane) const {
    const Shape<double> shape{0, frequency, 1, chirp};
    const Complex<double> after = shape.carrier(u) * 0.5, before = shape.carrier(-u) * 0.5;
    const Complex<double> even = after + before, odd = after - before;
    if (imaginary_plane) return product == 0 ? odd.im : product == 1 ? -even.im : product == 2 ? -even.re : -odd.re;
    return product == 0 ? even.re : product == 1 ? -odd.re : product == 2 ? odd.im : even.im;
  }

  /// For an atom `offset` after the row's centre, where E stands for the side after it and O for the side before.
  [[nodiscard]] double side_factor(int product, double u, double offset, bool imaginary_plane) const {
    Complex<double> carrier =
        Shape<double>{0, frequency, 1, chirp}.carrier((takes_odd_part(product) ? -u : u) - offset);
    if (imaginary_plane) carrier = {carrier.im, -carrier.re};
    return product == 0 ? carrier.re : product == 1 ? -carrier.re : carrier.im;
  }
};

template <class Real>
struct Sides {
  Real after;
  Real before;
};

/// The samples that lie u from the centre, which itself counts as after. E is their sum, and O their difference.
template <class Real>
ACT_HD Sides<Real> sides_at(const Real* samples, int window, int centre, int u) {
  return {centre + u < window ? samples[centre + u] : 0, u > 0 && u <= centre ? samples[centre - u] : 0};
}

/// One atom's exact score, the direct way.
template <class Real, class Team>
ACT_HD float grid_score(const Team& team, const Residual<Real>& residual, const Shape<double>& shape,
                        const Bounds<double>& limits, bool zero_phase) {
  if (!limits.contain(shape)) return 0;
  const Sums<Real> sums = team.plain_sums(residual, shape.as<Real>());
  return float(GridWeights<Real>::of(sums, residual.im != nullptr, zero_phase).score(sums.signal[0]));
}

}  // namespace act::detail
