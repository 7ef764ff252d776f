// WholeShape's sums for a wide shape that an end of the residual cuts short. They are those from its first sample on,
// less those from past its last.
#pragma once

#include "core/fit/model.hpp"

namespace act::detail {

/// Adds `sign` times the envelope's sums from v on, by Euler and Maclaurin's formula.
inline void add_envelope_from(double v, double width, double sign, double (&sums)[5]) {
  const bool is_far = std::abs(v) > reach<float>;
  const double power = is_far ? 0 : std::exp(-v * v);
  double integrals[5] = {0.886226925452758 * (is_far ? 1 - std::copysign(1, v) : std::erfc(v)), power / 2};
  double value = power, lower = 0;  // times v^k, and v^(k - 1)
  for (int k = 0; k < 5; ++k, lower = value, value *= v) {
    if (k >= 2) integrals[k] = (lower + (k - 1) * integrals[k - 2]) / 2;
    sums[k] += sign * (width * integrals[k] + value / 2 - (k * lower - 2 * v * value) / (12 * width));
  }
}

/// The same for the mirror's from sample n on, as a geometric series. False if its ratio changes too fast for that to
/// be right to about 1e-5 of `total`.
template <class Real>
bool add_mirror_from(const Shape<Real>& shape, int n, Real sign, Real total, Complex<Real> (&sums)[3]) {
  const double u = n - double{shape.time};
  const Real per_width = 1 / shape.width, v = Real(u) * per_width;
  if (std::abs(v) > near_reach<Real>) return true;
  const auto turned = [](double turns) { return phasor(Real(turns - std::rint(turns))); };
  const Real power = std::exp(-v * v);
  const Complex<Real> ratio = turned(2 * (shape.frequency + shape.chirp * u)) * std::exp(-2 * v * per_width);
  const Complex<Real> gap = Complex<Real>{1, 0} - ratio;
  const Real bend = square(per_width) + two_pi<Real> * std::abs(shape.chirp);
  if (!(norm(gap) * std::sqrt(norm(gap)) * total > Real(2e5) * bend * power)) return false;
  const Complex<Real> inverse = conj(gap) * (1 / norm(gap));
  const Complex<Real> series = turned(u * (2.0 * shape.frequency + shape.chirp * u)) * inverse * (sign * power);
  const Complex<Real> drift = series * ratio * inverse * per_width;
  sums[0] = sums[0] + series;
  sums[1] = sums[1] + series * v + drift;
  sums[2] = sums[2] + (series * v + drift * 2) * v;
  return true;
}

/// Fills all but the signal's sums, which start at zero, or returns false.
template <class Real>
bool sum_cut_shape(const Shape<Real>& shape, const Residual<Real>& residual, Sums<Real>& sums) {
  const auto length = static_cast<Real>(residual.length);
  const bool is_in_view = std::abs(shape.time - length / 2) < length / 2 + shape.width && shape.width < 16 * length;
  if (!is_in_view || WholeShape<Real>(shape, residual).meets_its_mirror()) return false;
  const Real total = smaller(shape.width, length);
  if (residual.im == nullptr && !(add_mirror_from(shape, 0, Real(1), total, sums.mirror) &&
                                  add_mirror_from(shape, residual.length, Real(-1), total, sums.mirror))) {
    return false;
  }
  double envelope[5] = {};
  add_envelope_from(-double{shape.time} / shape.width, shape.width, 1, envelope);
  add_envelope_from((residual.length - double{shape.time}) / shape.width, shape.width, -1, envelope);
  for (int k = 0; k < 5; ++k) sums.envelope[k] = static_cast<Real>(envelope[k]);
  return true;
}

}  // namespace act::detail
