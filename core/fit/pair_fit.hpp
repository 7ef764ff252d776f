// Parts two events that overlap. The pursuit takes them as one atom across both and a second on what sticks out, and
// no refit leads from there to the truth. So the first is halved in several directions, and each pair of halves climbs.
#pragma once

#include "core/fit/hermite.hpp"
#include "core/fit/objective.hpp"
#include "core/fit/sample_loops.hpp"

namespace act::detail {

/// Whether a new atom may be what sticks out of an earlier one. `left` is the residual's energy in `samples` about it.
template <class Real>
ACT_HD bool may_be_two_events(const Component<Real>& earlier, const Component<Real>& newer, Real left, int samples) {
  return earlier.energy > tuning::pair_dominance<Real> * left &&
         newer.energy > tuning::pair_share<Real> * earlier.energy &&
         newer.energy * Real(samples) > tuning::pair_evidence<Real> * left &&
         overlap(earlier.shape, newer.shape, Real(16)) > tuning::pair_overlap<Real>;
}

/// Levenberg-Marquardt on two atoms. Only their sums with the signal touch samples, so it needs no workspace.
template <class Real, class Team>
class PairFit {
 public:
  ACT_HD PairFit(const Team& team, const Residual<Real>& residual, const Objective<Real>& objective,
                 const Bounds<Real>& bounds)
      : team_(team), residual_(residual), objective_(objective), bounds_(bounds) {}

  /// Both atoms are subtracted from the residual, before and after. `left` is its energy in `samples` about them.
  /// Returns whether they were replaced, which they are only by two that leave next to nothing there.
  ACT_HD_OUTLINED bool run(Component<Real>& earlier, Component<Real>& newer, Real left, int samples) const {
    if (!is_whole(earlier.shape) || !is_whole(newer.shape)) return false;
    const Real elsewhere = energy_of(team_, residual_) - left;
    exchange(earlier, newer, 1);
    const Point best = best_pair(earlier.shape, newer.shape, tuning::climb_tolerance<Real> * left / Real(samples));
    if (best.gain > 0) {
      const int stronger = norm(best.weights[0]) >= norm(best.weights[1]) ? 0 : 1;
      const Component<Real> first = fitted(earlier, best, stronger);
      const Component<Real> second = fitted(newer, best, 1 - stronger);
      exchange(first, second, -1);
      if (best.gain > tuning::parted_dominance<Real> * (energy_of(team_, residual_) - elsewhere) &&
          left_around(earlier.shape) < tuning::parted_remainder<Real> * newer.energy) {
        earlier = first;
        newer = second;
        return true;
      }
      exchange(first, second, 1);
    }
    exchange(earlier, newer, -1);
    return false;
  }

 private:
  struct Look {
    Sums<Real> sums;
    Real size;           ///< the root of its energy at unit amplitude
    Triple<Real> along;  ///< the residual, along its Hermite functions
  };

  struct Point {
    Shape<Real> shapes[2];
    Complex<Real> weights[2];  ///< the best amplitudes, of atoms at unit energy
    Triple<Real> pulls[2];     ///< what these leave along each atom's Hermite functions
    Real gain;                 ///< 0 where the pair is not allowed
  };

  ACT_HD_OUTLINED void exchange(const Component<Real>& a, const Component<Real>& b, Real sign) const {
    team_.add(residual_, a.shape, a.amplitude * sign);
    team_.add(residual_, b.shape, b.amplitude * sign);
  }

  [[nodiscard]] ACT_HD Point best_pair(const Shape<Real>& earlier, const Shape<Real>& newer, Real enough) const {
    Point best = climb(at(earlier, newer), tuning::pair_trial_steps, enough);
    ACT_KEEP_LOOP
    for (int way = 0; best.gain > 0 && way < tuning::pair_directions; ++way) {
      const Complex<Real> along = phasor(Real(way) / (2 * tuning::pair_directions));
      const Point tried =
          climb(at(half_of(earlier, along), half_of(earlier, -along)), tuning::pair_trial_steps, enough);
      if (tried.gain > best.gain) best = tried;
    }
    return climb(best, tuning::first_steps, enough);
  }

  /// The most that a like atom could take from the residual, on a ring about this one where misfits stick out.
  [[nodiscard]] ACT_HD Real left_around(const Shape<Real>& shape) const {
    Real most = 0;
    ACT_KEEP_LOOP
    for (int way = 0; way < 8; ++way) {
      const Complex<Real> to = phasor(Real(way) / 8) * tuning::pair_ring<Real>;
      const Real moves[4] = {to.re, to.im, 0, 0};
      const Triple<Real> along = look(Frame<Real>{shape}.moved(shape, moves)).along;
      most = larger(most, along.dot(conj(along)).re);
    }
    return most;
  }

  /// The closed forms know neither the ends of the samples nor a real atom's mirror image.
  [[nodiscard]] ACT_HD bool is_whole(const Shape<Real>& shape) const {
    const Real to_end = smaller(shape.time, Real(residual_.length) - shape.time) / shape.width;
    const Real beat = two_pi<Real> * (shape.frequency - std::rint(2 * shape.frequency) / 2) * shape.width;
    const Real bend = two_pi<Real> * shape.chirp * square(shape.width);
    const Real clear = tuning::pair_clearance<Real>;
    return to_end > clear && shape.width > 2 &&
           (objective_.complex || square(beat) > square(clear) * (1 + square(bend)));
  }

  /// One of its own spreads away in time (`along.re`) and frequency, and narrower in that direction.
  [[nodiscard]] ACT_HD Shape<Real> half_of(const Shape<Real>& shape, Complex<Real> along) const {
    const Real moves[4] = {along.re, along.im, Real(0.4) * (square(along.im) - square(along.re)), 0};
    Shape<Real> half = Frame<Real>{shape}.moved(shape, moves);
    half.chirp /= 2;  // much of it only led from one event to the other
    return bounds_.clamp(half);
  }

  [[nodiscard]] ACT_HD_OUTLINED Look look(Shape<Real> shape) const {
    const Sums<Real> sums = team_.sums(residual_, shape, near_reach<Real>);
    const Real size = std::sqrt((sums.envelope[0] + Real(1e-6)) / (objective_.complex ? 1 : 2));
    const Triple<Real> along{{sums.signal[0], sums.signal[1] * root_two<Real>,
                              (sums.signal[2] * Real(2) - sums.signal[0]) * (1 / root_two<Real>)}};
    return {sums, size, conj(along) * (1 / size)};
  }

  [[nodiscard]] ACT_HD_OUTLINED Point at(Shape<Real> a, Shape<Real> b) const {
    Point point{{a, b}, {}, {}, 0};
    if (!is_whole(a) || !is_whole(b)) return point;
    const Look looks[2] = {look(a), look(b)};
    const AtomProduct<Real> product(a, b);
    const Complex<Real> inner = product.inner();
    const Real loaded = 1 + objective_.ridge * (objective_.complex ? 1 : 2);
    const Complex<Real> on_a = looks[0].along.at[0];
    const Complex<Real> on_b = looks[1].along.at[0];
    const Real per = 1 / larger(square(loaded) - norm(inner), Real(1e-6));
    point.weights[0] = (on_a * loaded - inner * on_b) * per;
    point.weights[1] = (on_b * loaded - conj(inner) * on_a) * per;
    const Square<Real> hermite = product.hermite();
    point.pulls[0] = looks[0].along - hermite.column(0) * (inner * point.weights[1]);
    point.pulls[1] = looks[1].along - conj(hermite.rows[0] * inner) * point.weights[0];
    point.pulls[0].at[0] = point.pulls[1].at[0] = {};

    const Real gain = (conj(point.weights[0]) * on_a + conj(point.weights[1]) * on_b).re;
    const Real first = norm(point.weights[0]);
    const Real second = norm(point.weights[1]);
    const bool is_modest = first + second < tuning::pair_cancellation<Real> * gain &&
                           first <= square(objective_.most * looks[0].size) &&
                           second <= square(objective_.most * looks[1].size);
    point.gain = is_modest && smaller(first, second) > epsilon<Real> * gain ? gain : 0;
    return point;
  }

  /// `change` is that of the atom's three coordinates.
  [[nodiscard]] ACT_HD Shape<Real> moved(const Shape<Real>& shape, Complex<Real> weight,
                                         const Triple<Real>& change) const {
    const Triple<Real> step = change * (conj(weight) * (root_two<Real> / norm(weight)));
    const Real moves[4] = {clamped(step.at[1].re, Real(-1), Real(1)), step.at[1].im,
                           clamped(step.at[2].re, Real(-0.7), Real(0.7)), step.at[2].im};
    return bounds_.clamp(Frame<Real>{shape}.moved(shape, moves));
  }

  /// Ends when a bold step gains less than `enough`.
  [[nodiscard]] ACT_HD_OUTLINED Point climb(Point point, int steps, Real enough) const {
    Real damping = Real(0.2);
    ACT_KEEP_LOOP
    for (; steps > 0 && point.gain > 0 && damping < 10; --steps) {
      const AtomProduct<Real> product(point.shapes[0], point.shapes[1]);
      const Complex<Real> inner = product.inner();
      const Square<Real> hermite = product.hermite();
      const Real diagonal = 1 + damping;
      const Triple<Real> first = hermite.inverse_of_rest(square(diagonal), norm(inner))
                                     .times(point.pulls[0] * diagonal - hermite.times(point.pulls[1]) * inner);
      const Triple<Real> second = (point.pulls[1] - hermite.adjoint().times(first) * conj(inner)) * (1 / diagonal);
      const Real promised = (first.dot(conj(point.pulls[0])) + second.dot(conj(point.pulls[1]))).re;
      if (!(promised > enough) && damping < Real(1e-3)) break;
      const Point trial =
          at(moved(point.shapes[0], point.weights[0], first), moved(point.shapes[1], point.weights[1], second));
      const bool is_better = trial.gain >= point.gain;
      if (is_better) point = trial;
      damping = is_better ? larger(damping / 5, Real(3e-5)) : damping * 8;
    }
    return point;
  }

  [[nodiscard]] ACT_HD_OUTLINED Component<Real> fitted(Component<Real> atom, const Point& point, int m) const {
    const Look seen = look(point.shapes[m]);
    atom.shape = point.shapes[m];
    atom.amplitude = point.weights[m] * (1 / seen.size);
    atom.energy = objective_.energy(seen.sums, atom.amplitude);
    ACT_UNROLL
    for (int k = 0; k < 5; ++k) atom.envelope[k] = seen.sums.envelope[k];
    return atom;
  }

  Team team_;
  Residual<Real> residual_;
  Objective<Real> objective_;
  Bounds<Real> bounds_;
};

}  // namespace act::detail
