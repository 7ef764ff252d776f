// BFGS on one atom's four shape parameters, within bounds. It has a fixed size and allocates nothing.
#pragma once

#include "core/fit/objective.hpp"

namespace act::detail {

template <class Real>
struct ClimbRequest {
  Objective<Real> objective;
  Bounds<Real> bounds;
  Shape<Real> start;
  Real residual_energy;  ///< with this atom still in it
  int max_steps;
  int samples = 0;  ///< that residual_energy is summed over
};

template <class Real>
struct Climbed {
  Shape<Real> shape;
  Sums<Real> sums;
  Complex<Real> first_correlation;  ///< Sums::signal[0] where the climb began
};

/// Gives the atom the shape that it climbed to, and its best amplitude there.
template <class Real>
ACT_HD void adopt(Component<Real>& atom, const Climbed<Real>& top, const Objective<Real>& objective) {
  atom.shape = top.shape;
  atom.amplitude = objective.value(top.sums).amplitude;
  atom.energy = objective.energy(top.sums, atom.amplitude);
  ACT_UNROLL
  for (int k = 0; k < 5; ++k) atom.envelope[k] = top.sums.envelope[k];
}

/// An estimate of the inverse Hessian of minus the gain.
template <class Real>
class InverseHessian {
 public:
  /// Starts from the Gauss-Newton matrix, which is the covariance of v and v^2 under the envelope, once for the
  /// envelope's two moves and once for the carrier's. It holds for atoms that the window cuts short as well.
  ACT_HD void start(const Sums<Real>& sums, const Shape<Real>& shape, Real gain, bool zero_phase) {
    const Real scale = 1 / (sums.envelope[0] + Real(1e-20));
    const Real m1 = sums.envelope[1] * scale;
    const Real m2 = sums.envelope[2] * scale;
    const Real m3 = sums.envelope[3] * scale;
    const Real m4 = sums.envelope[4] * scale;
    const Real turning = zero_phase ? square(two_pi<Real> * shape.frequency * shape.width) : 0;
    const Real centred = zero_phase ? 0 : 1;
    invert_pair<0, 2>(m2 - m1 * m1 + turning, m3 - m1 * m2, m4 - m2 * m2, gain);
    invert_pair<1, 3>(m2 - centred * m1 * m1, m3 - centred * m1 * m2, m4 - centred * m2 * m2, gain);
  }

  ACT_HD void apply(const Real (&vector)[4], Real (&out)[4]) const {
    ACT_UNROLL
    for (int i = 0; i < 4; ++i) out[i] = dot(matrix_[i], vector);
  }

  /// `fall` is the gradient before the step less the gradient after it.
  ACT_HD void update(const Real (&step)[4], const Real (&fall)[4]) {
    Real image[4];
    apply(fall, image);
    const Real curvature = dot(step, fall);
    const Real expected = dot(fall, image);
    if (!(curvature > Real(1e-3) * expected && curvature > Real(1e-30))) {
      // The gain is not concave here, so the next step should be bolder.
      ACT_UNROLL
      for (int i = 0; i < 16; ++i) matrix_[i / 4][i % 4] *= 2;
      return;
    }
    const Real inverse = 1 / curvature;
    const Real stretch = 1 + expected * inverse;
    ACT_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Real along_step = inverse * (stretch * step[i] - image[i]);
      const Real along_image = inverse * step[i];
      ACT_UNROLL
      for (int j = i; j < 4; ++j) matrix_[j][i] = matrix_[i][j] += along_step * step[j] - along_image * image[j];
    }
  }

  ACT_HD static Real dot(const Real (&a)[4], const Real (&b)[4]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
  }

 private:
  template <int i, int j>
  ACT_HD void invert_pair(Real first, Real cross, Real second, Real gain) {
    first = larger(first, Real(0)) * Real(1.02) + Real(1e-7);
    second = larger(second, Real(0)) * Real(1.02) + Real(1e-10);
    const Real scale = 1 / (2 * gain * larger(first * second - cross * cross, Real(0.03) * first * second));
    matrix_[i][i] = second * scale;
    matrix_[j][j] = first * scale;
    matrix_[i][j] = matrix_[j][i] = -cross * scale;
  }

  Real matrix_[4][4] = {};
};

/// An atom's gain in one residual.
template <class Real, class Team>
struct Hill {
  struct Point : Objective<Real>::Value {
    Sums<Real> sums;
  };

  const Team& team;
  const Residual<Real>& residual;
  const Objective<Real>& objective;
  Real widths;
  Real close_gain;  ///< from here on so little is left that the envelope's tail matters

  [[nodiscard]] ACT_HD Point at(const Shape<Real>& shape) {
    const Sums<Real> sums = team.sums(residual, shape, widths);
    const Point point{objective.value(sums), sums};
    if constexpr (Team::estimates_rough_sums) {
      // An estimate may stand above the exact gains that follow, which would end the climb.
      if (point.gain > close_gain && widths < near_reach<Real>) {
        widths = near_reach<Real>;
        const Sums<Real> exact = team.sums(residual, shape, widths);
        return {objective.value(exact), exact};
      }
    }
    if (point.gain > close_gain) widths = larger(widths, near_reach<Real>);
    return point;
  }
  ACT_HD void slope(const Point& point, const Shape<Real>& shape, Real (&out)[4]) const {
    objective.gradient(point.sums, shape, point.amplitude, out);
  }
};

/// Climbs from request.start; the gain never falls by more than rounding error.
template <class Real, class AnyHill>
ACT_HD Climbed<Real> climb_hill(AnyHill& hill, const ClimbRequest<Real>& request) {
  using Hessian = InverseHessian<Real>;
  const Real tolerance = tuning::climb_tolerance<Real> / Real(larger(request.samples, int{tuning::climb_samples}));
  const Frame<Real> frame{request.start};
  Climbed<Real> best{};
  Hessian hessian;
  Shape<Real> trial = request.start;
  Real gain = 0;
  Real gradient[4] = {};
  Real step[4] = {};

  ACT_KEEP_LOOP
  for (int steps = 0;; ++steps) {
    const auto value = hill.at(trial);
    const Sums<Real>& sums = value.sums;
    if (steps == 0 || value.gain >= gain * (1 - 24 * epsilon<Real>)) {
      const Shape<Real> previous = best.shape;
      best = {trial, sums, steps == 0 ? sums.signal[0] : best.first_correlation};
      gain = value.gain;
      if (steps == request.max_steps || !(gain > Real(1e-25))) break;

      Real fresh[4];
      hill.slope(value, trial, fresh);
      frame.adopt(trial, fresh);
      const bool on_a_bound = request.bounds.touch(trial);
      bool held[4] = {};
      if (on_a_bound) {
        ACT_UNROLL
        for (int i = 0; i < 4; ++i) {
          held[i] = blocked(request.bounds, trial, i, fresh[i]);
          if (held[i]) fresh[i] = gradient[i] = 0;
        }
      }
      if (steps == 0) {
        hessian.start(sums, trial, gain, request.objective.zero_phase);
      } else {
        Real fall[4];
        ACT_UNROLL
        for (int i = 0; i < 4; ++i) fall[i] = gradient[i] - fresh[i];
        frame.step_between(previous, trial, step);
        hessian.update(step, fall);
      }
      hessian.apply(fresh, step);
      ACT_UNROLL
      for (int i = 0; i < 4; ++i) gradient[i] = fresh[i];
      if (on_a_bound) {
        ACT_UNROLL
        for (int i = 0; i < 4; ++i) step[i] = held[i] || blocked(request.bounds, trial, i, step[i]) ? 0 : step[i];
      }
      // The envelope's moves are far from linear, so they are kept short.
      const Real stride = larger(std::abs(step[0]) * request.start.width / trial.width, std::abs(step[2]) * Real(1.4));
      const Real shrink = stride > 1 ? 1 / stride : 1;
      ACT_UNROLL
      for (Real& move : step) move *= shrink;
    } else {
      if (steps == request.max_steps) break;
      // Back to the top of the parabola through the two gains and the first one's slope.
      const Real slope = Hessian::dot(gradient, step);
      const Real top = slope / (2 * (slope + gain - value.gain));
      const Real shrink = top > Real(0.1) ? smaller(top, Real(0.5)) : Real(0.1);
      ACT_UNROLL
      for (Real& move : step) move *= shrink;
    }
    // The ridge's penalty is no noise. Counted as that, it would leave a steady tone short of a perfect fit.
    const Real taken = gain * (1 + 2 * request.objective.ridge);
    const Real left = larger(request.residual_energy - taken, 16 * epsilon<Real> * gain);
    if (!(Hessian::dot(gradient, step) > 2 * tolerance * left)) break;
    trial = request.bounds.clamp(frame.moved(best.shape, step));
  }
  return best;
}

template <class Real, class Team>
ACT_HD Climbed<Real> climb(const Team& team, const Residual<Real>& residual, const ClimbRequest<Real>& request) {
  const bool rough =
      request.start.width > tuning::least_rough_width<Real> && request.objective.ridge > tuning::rough_tail<Real>;
  const Real widths = request.max_steps == 0 ? reach<Real> : rough ? tuning::rough_reach<Real> : near_reach<Real>;
  Hill<Real, Team> hill{team, residual, request.objective, widths, Real(0.99) * request.residual_energy};
  return climb_hill(hill, request);
}

}  // namespace act::detail
