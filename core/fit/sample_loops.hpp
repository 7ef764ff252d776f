// The loops over a window's samples, one sample at a time. They are the GPU's kernels, and the plain reference that
// the CPU's vector kernels are tested against.
//
// The fit is written for a "team": the threads that share one window. All run the same code on the same values and
// split only the loops. A team has:
//
//     size(), rank()          its number of threads, and this one's place
//     sync()                  makes each thread's writes visible to the rest
//     sum(x), max(x)          over the team; every thread gets the answer
//     Part, part()            a smaller team within it, for which those two are cheap
//     parts(), part_number()  how many of those there are, and this thread's
//     rescore                 gives each wanted cell to one thread to prepare, and then to one part to score
//     copy(to, from)          copies one object
//     all_round               false if it leaves shared atoms and joint fits to larger teams
//     estimates_rough_sums    whether sums out to tuning::rough_reach may come from approximate closed forms
//     samples_at_once         how many of its samples a thread has under way
//     sums, correlate         as below, added up over the team; sums takes the shape out to so many widths
//     plain_sums              the same, where only the sums with no power of v are needed
//     add, dot, peak          as below
//     climb                   as in bfgs.hpp
//     correlate_all, project, spread    a part's, as in bundle.hpp
//     gram, solve             as in joint_equations.hpp, which also asks a part for derivatives and products
//     quickest(notes)         the same room for a joint fit's notes, or other room that is quicker
#pragma once

#include <numeric>

#include "core/fit/model.hpp"

namespace act::detail {

struct LoneThread {
  using Part = LoneThread;

  static constexpr bool all_round = true;
  static constexpr int samples_at_once = 1;

  static Part part() { return {}; }
  static constexpr int size() { return 1; }
  static int rank() { return 0; }
  static constexpr int parts() { return 1; }
  static int part_number() { return 0; }
  static void sync() {}
  template <class Value>
  static void copy(Value& to, const Value& from) {
    std::memcpy(&to, &from, sizeof to);
  }
  template <class Notes>
  static Notes& quickest(Notes& notes) {
    return notes;
  }
  template <class T>
  static T sum(T value) {
    return value;
  }
  template <class T>
  static T max(T value) {
    return value;
  }
  template <class Real>
  static Real dot(const Real* a, const Real* b, int count) {
    return std::transform_reduce(a, a + count, b, Real(0));
  }
};

/// A sample always belongs to the same thread, so `add` and `sums` need no barrier between them.
template <class Team>
ACT_HD int first_own_sample(const Team& team, int first) {
  return first + ((team.rank() - first) & (Team::size() - 1));
}

/// Calls visit(n, is_inside) for this thread's samples. A last step that overshoots takes far less code than unrolling.
template <class Team, class Visit>
ACT_HD void for_own_samples(const Team& team, Support range, Visit visit) {
  ACT_KEEP_LOOP
  for (int n = first_own_sample(team, range.first); n < range.last; n += Team::samples_at_once * Team::size()) {
    ACT_UNROLL
    for (int k = 0; k < Team::samples_at_once; ++k)
      visit(n + k * Team::size(), k == 0 || n + k * Team::size() < range.last);
  }
}

/// This thread's share of the sums; with `whole`, only of those that WholeShape leaves.
template <bool complex, bool whole = false, class Real, class Team>
ACT_HD Sums<Real> partial_sums(const Team& team, const Residual<Real>& residual, const Shape<Real>& shape,
                               Support range) {
  Sums<Real> sums{};
  const Real per_width = 1 / shape.width;
  for_own_samples(team, range, [&](int n, bool is_inside) {
    const Complex<Real> sample{is_inside ? residual.re[n] : 0, complex && is_inside ? -residual.im[n] : 0};
    const Real u = Real(n) - shape.time;
    const Real v = u * per_width;
    const Real v2 = v * v;
    const Real envelope = bell(v2) * Real(whole || is_inside);
    const Complex<Real> carrier = shape.carrier(u);
    const Complex<Real> signal = complex ? carrier * (sample * envelope) : carrier * (sample.re * envelope);
    sums.signal[0] = sums.signal[0] + signal;
    sums.signal[1] = sums.signal[1] + signal * v;
    sums.signal[2] = sums.signal[2] + signal * v2;
    if constexpr (whole) return;
    const Real power = envelope * envelope;
    const Real powers[3] = {power, power * v, power * v2};
    const Complex<Real> doubled = carrier * carrier;
    ACT_UNROLL
    for (int k = 0; k < 3; ++k) {
      if constexpr (!complex) sums.mirror[k] = sums.mirror[k] + doubled * powers[k];
      sums.envelope[k] += powers[k];
    }
    sums.envelope[3] += powers[2] * v;
    sums.envelope[4] += powers[2] * v2;
  });
  return sums;
}

/// This thread's share of Sums::signal[0] over `range`.
template <class Real, class Team>
ACT_HD Complex<Real> partial_correlation(const Team& team, const Residual<Real>& residual, const Shape<Real>& shape,
                                         Support range) {
  Complex<Real> total{};
  const Real per_width = 1 / shape.width;
  const auto add_up = [&](auto sample_at) {
    for_own_samples(team, range, [&](int n, bool is_inside) {
      const auto sample = is_inside ? sample_at(n) : decltype(sample_at(n)){};
      const Real u = Real(n) - shape.time;
      total = total + shape.carrier(u) * (sample * bell(square(u * per_width)));
    });
  };
  residual.im == nullptr ? add_up([&](int n) { return residual.re[n]; }) : add_up([&](int n) {
    return Complex<Real>{residual.re[n], -residual.im[n]};
  });
  return total;
}

/// residual += amplitude * g
template <class Real, class Team>
ACT_HD void add_samples(const Team& team, const Residual<Real>& residual, const Shape<Real>& shape,
                        Complex<Real> amplitude) {
  const Real per_width = 1 / shape.width;
  ACT_KEEP_LOOP
  for (Real* plane = residual.re; plane != nullptr; plane = plane == residual.re ? residual.im : nullptr) {
    for_own_samples(team, support(shape, residual.length), [&](int n, bool is_inside) {
      const Real before = is_inside ? plane[n] : 0;
      const Real u = Real(n) - shape.time;
      const Real after = before + (amplitude * shape.carrier(u)).re * bell(square(u * per_width));
      if (is_inside) plane[n] = after;
    });
    amplitude = {amplitude.im, -amplitude.re};
  }
}

template <class Real, class Team>
ACT_HD Real dot_samples(const Team& team, const Real* a, const Real* b, int count) {
  Real total = 0;
  for_own_samples(team, {0, count}, [&](int n, bool is_inside) { total += is_inside ? a[n] * b[n] : 0; });
  return team.sum(total);
}

template <class Real, class Team>
ACT_HD Real energy_of(const Team& team, const Residual<Real>& residual) {
  const Real energy = team.dot(residual.re, residual.re, residual.length);
  return residual.im == nullptr ? energy : energy + team.dot(residual.im, residual.im, residual.length);
}

template <class Real, class Team>
ACT_HD Real peak_of_samples(const Team& team, const Real* samples, int count) {
  Real peak = 0;
  for_own_samples(team, {0, count},
                  [&](int n, bool is_inside) { peak = larger(peak, is_inside ? std::abs(samples[n]) : 0); });
  return team.max(peak);
}

template <class Real, class Team>
ACT_HD Real peak_of(const Team& team, const Residual<Real>& residual) {
  const Real peak = team.peak(residual.re, residual.length);
  return residual.im == nullptr ? peak : larger(peak, team.peak(residual.im, residual.length));
}

template <class Real, class Team, class Stored>
ACT_HD void autocorrelate(const Team& team, const Residual<Real>& residual, Complex<Stored> (&lags)[noise_lags]) {
  ACT_KEEP_LOOP
  for (int lag = 0; lag < noise_lags; ++lag) {
    const int pairs = larger(residual.length - lag, 0);
    Complex<Real> total{team.dot(residual.re + lag, residual.re, pairs), 0};
    if (residual.im != nullptr) {
      total.re += team.dot(residual.im + lag, residual.im, pairs);
      total.im = team.dot(residual.im + lag, residual.re, pairs) - team.dot(residual.re + lag, residual.im, pairs);
    }
    if (team.rank() == 0) lags[lag] = {Stored(total.re), Stored(total.im)};
  }
}

/// Stores a value that every thread holds, once all have finished reading the old one.
template <class Team, class T>
ACT_HD void publish(const Team& team, T& target, const T& value) {
  team.sync();
  if (team.rank() == 0) target = value;
  team.sync();
}

}  // namespace act::detail
