// What one atom takes out of the residual at its best amplitude, and how that changes with its shape.
#pragma once

#include "core/fit/model.hpp"
#include "core/fit/tuning.hpp"

namespace act::detail {

/// No amplitude may exceed this many times its window's peak.
inline constexpr double max_amplitude = 3;

template <class Real>
struct Objective {
  Real ridge;  ///< penalty on |amplitude|^2, as a share of the envelope's energy plus one sample
  bool complex;
  bool zero_phase;
  Real most = Real(max_amplitude);

  struct Value {
    Complex<Real> amplitude;
    Real gain;  ///< the fall in residual energy, less the penalty
  };

  [[nodiscard]] ACT_HD Real penalty(Real envelope_energy) const { return ridge * (envelope_energy + 1); }

  [[nodiscard]] ACT_HD Value value(const Sums<Real>& sums) const {
    // The atom's energy is a' G a, with G = [[diagonal + skew.re, -skew.im], [-skew.im, diagonal - skew.re]].
    const Real diagonal = complex ? sums.envelope[0] : sums.envelope[0] / 2;
    const Complex<Real> skew = complex ? Complex<Real>{0, 0} : sums.mirror[0] * Real(0.5);
    const Complex<Real> b = sums.signal[0];
    const Real damping = penalty(sums.envelope[0]);
    const Real limit = square(most);

    Real loaded = diagonal * (1 + 8 * epsilon<Real>)+damping + Real(1e-15);
    Complex<Real> a = solve(loaded, skew, b);
    // Over the limit, more damping gives up the direction that explains least: the vanishing sine.
    ACT_KEEP_LOOP
    for (int round = 0; norm(a) > limit; ++round) {
      if (round == 4) {
        a = a * std::sqrt(limit / norm(a));
        break;
      }
      const Real weakest = loaded - std::sqrt(norm(skew));
      loaded += weakest * (std::sqrt(norm(a) / limit) - 1);
      a = solve(loaded, skew, b);
    }

    return {a, 2 * (a * b).re - energy(sums, a) - damping * norm(a)};
  }

  /// Of the atom itself.
  [[nodiscard]] ACT_HD Real energy(const Sums<Real>& sums, Complex<Real> a) const {
    const Real both_parts = norm(a) * sums.envelope[0];
    return complex ? both_parts : (both_parts + (a * a * sums.mirror[0]).re) / 2;
  }

  /// The gain's derivative along four moves, which multiply the atom by 1 + step * (v, i v, v^2, i v^2): the centre
  /// slides along the chirp by a width, the frequency rises by 1 / (2 pi width), the width by a factor e, and the
  /// chirp by 1 / (pi width^2). The amplitude is at its best, so it adds no term.
  ACT_HD void gradient(const Sums<Real>& sums, const Shape<Real>& shape, Complex<Real> a, Real (&out)[4]) const {
    Complex<Real> misfit[3];
    ACT_UNROLL
    for (int k = 0; k < 3; ++k) {
      const Complex<Real> own{norm(a) * sums.envelope[k], 0};
      misfit[k] = a * sums.signal[k] - (complex ? own : (own + a * a * sums.mirror[k]) * Real(0.5));
    }
    const Real penalised = ridge * norm(a);
    out[0] = 2 * (misfit[1].re - penalised * sums.envelope[1]);
    out[1] = -2 * misfit[1].im;
    out[2] = 2 * (misfit[2].re - penalised * sums.envelope[2]);
    out[3] = -2 * misfit[2].im;
    // Moving the centre also turns the carrier, which only a free phase can take back.
    if (zero_phase) out[0] += 2 * two_pi<Real> * shape.frequency * shape.width * misfit[0].im;
  }

 private:
  [[nodiscard]] ACT_HD Complex<Real> solve(Real loaded, Complex<Real> skew, Complex<Real> b) const {
    if (zero_phase) return {b.re / (loaded + skew.re), 0};
    return (conj(b) * loaded - conj(skew) * b) * (1 / (square(loaded) - norm(skew)));
  }
};

/// The ridge keeps atoms from growing to cancel each other. It fades with the residual, so clean signals fit exactly.
template <class Real>
ACT_HD Objective<Real> objective_with(const FitSettings<Real>& settings, Real share_left) {
  const Real strength = settings.refine == Refine::off ? 0 : Real(4e-3);
  return {strength * clamped(share_left, Real(0), Real(0.05)), settings.complex, settings.zero_phase};
}

/// The moves of Objective::gradient, sized by one shape and held fixed while a search runs from it.
template <class Real>
struct Frame {
  Shape<Real> origin;

  [[nodiscard]] ACT_HD Shape<Real> moved(const Shape<Real>& shape, const Real (&step)[4]) const {
    const Real slide = origin.width * step[0];
    return {shape.time + slide, shape.frequency + origin.chirp * slide + step[1] / (two_pi<Real> * origin.width),
            shape.width * exponential(step[2]), shape.chirp + step[3] / (pi<Real> * square(origin.width))};
  }

  ACT_HD void step_between(const Shape<Real>& from, const Shape<Real>& to, Real (&step)[4]) const {
    const Real slide = to.time - from.time;
    step[0] = slide / origin.width;
    step[1] = (to.frequency - from.frequency - origin.chirp * slide) * two_pi<Real> * origin.width;
    step[2] = std::log(to.width / from.width);
    step[3] = (to.chirp - from.chirp) * pi<Real> * square(origin.width);
  }

  /// Rewrites a gradient taken along the moves of `shape` as one along this frame's.
  ACT_HD void adopt(const Shape<Real>& shape, Real (&gradient)[4]) const {
    const Real ratio = shape.width / origin.width;
    const Real per_frequency = gradient[1] * two_pi<Real> * shape.width;
    gradient[0] = gradient[0] / ratio + (origin.chirp - shape.chirp) * origin.width * per_frequency;
    gradient[1] *= ratio;
    gradient[3] *= square(ratio);
  }
};

/// Whether a bound stops move number `move` from going in `direction`.
template <class Real>
ACT_HD bool blocked(const Bounds<Real>& bounds, const Shape<Real>& shape, int move, Real direction) {
  const auto pick = [move](const Shape<Real>& s) {
    return move == 0 ? s.time : move == 1 ? s.frequency : move == 2 ? s.width : s.chirp;
  };
  const Bounds<Real> fixed = move == 3 ? bounds.at_width(shape.width) : bounds;
  const Real room = direction > 0 ? pick(fixed.high) - pick(shape) : pick(shape) - pick(fixed.low);
  return room <= 0;
}

}  // namespace act::detail
