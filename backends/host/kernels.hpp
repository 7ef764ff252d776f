// The loops over samples that a fit on the CPU calls, and the team of one thread that calls them.
#pragma once

#include "core/fit/bfgs.hpp"
#include "core/fit/joint_equations.hpp"
#include "core/fit/layout.hpp"

namespace act::detail {

template <class Real>
struct HostTeam;

/// Each does what its namesake in core/fit/sample_loops.hpp, joint_equations.hpp, bundle.hpp or bfgs.hpp does.
template <class Real>
struct HostKernels {
  Sums<Real> (*sums)(const Residual<Real>&, const Shape<Real>&, Real);
  Complex<Real> (*correlate)(const Residual<Real>&, const Shape<Real>&, Support);
  void (*add)(const Residual<Real>&, const Shape<Real>&, Complex<Real>);
  Real (*dot)(const Real*, const Real*, int);
  Real (*peak)(const Real*, int);
  void (*derivatives)(const Component<Real>&, const PlanePart<Real>&, Real*);
  /// Adds to a block of a matrix whose rows are system_stride apart.
  void (*products)(const Real*, const Real*, int, Support, Real*);
  void (*eliminate)(Real*, int, int);
  void (*correlate_all)(const Bundle<Real>&, const Shape<Real>&, Support, Complex<Real> (&)[bundle_size]);
  void (*project)(const Bundle<Real>&, const Shape<Real>&, Support, Sums<Real>*);
  void (*spread)(const Bundle<Real>&, const Shape<Real>&, Support, const Complex<Real> (&)[bundle_size]);
  Climbed<Real> (*climb)(const HostTeam<Real>&, const Residual<Real>&, const ClimbRequest<Real>&);
};

template <class Real>
struct HostTeam : LoneThread {
  using Part = HostTeam;

  static constexpr bool estimates_rough_sums = true;

  const HostKernels<Real>* kernels;

  [[nodiscard]] Part part() const { return *this; }
  [[nodiscard]] Sums<Real> sums(const Residual<Real>& residual, const Shape<Real>& shape,
                                Real widths = reach<Real>) const {
    return kernels->sums(residual, shape, widths);
  }
  [[nodiscard]] Sums<Real> plain_sums(const Residual<Real>& residual, const Shape<Real>& shape,
                                      Real widths = reach<Real>) const {
    return sums(residual, shape, widths);
  }
  [[nodiscard]] Complex<Real> correlate(const Residual<Real>& residual, const Shape<Real>& shape, Support range) const {
    return kernels->correlate(residual, shape, range);
  }
  template <class Wanted, class Prepare, class Score>
  void rescore(Candidate* cells, int count, Wanted wanted, Prepare prepare, Score score) const {
    for (int i = 0; i < count; ++i) {
      if (wanted(cells[i])) cells[i] = with_score(cells[i], score(*this, prepare(cells[i])));
    }
  }
  void add(const Residual<Real>& residual, const Shape<Real>& shape, Complex<Real> amplitude) const {
    kernels->add(residual, shape, amplitude);
  }
  Real dot(const Real* a, const Real* b, int count) const { return kernels->dot(a, b, count); }
  Real peak(const Real* samples, int count) const { return kernels->peak(samples, count); }
  void derivatives(const Component<Real>& atom, const PlanePart<Real>& tile, Real* jacobian) const {
    kernels->derivatives(atom, tile, jacobian);
  }
  void products(const Real* rows, const Real* others, int columns, Support range, Real* out) const {
    kernels->products(rows, others, columns, range, out);
  }
  void gram(const Component<Real>* atoms, int count, const Residual<Real>& residual, Support covered,
            JointWorkspace<Real>& work) const {
    gram_by_tiles(*this, atoms, count, residual, covered, work);
  }
  bool solve(JointWorkspace<Real>& work, JointNotes<Real>& notes, int n) const {
    return solve_by_elimination(work, notes, n, kernels->eliminate);
  }
  void correlate_all(const Bundle<Real>& bundle, const Shape<Real>& shape, Support range,
                     Complex<Real> (&out)[bundle_size]) const {
    kernels->correlate_all(bundle, shape, range, out);
  }
  void project(const Bundle<Real>& bundle, const Shape<Real>& shape, Support range, Sums<Real>* out) const {
    kernels->project(bundle, shape, range, out);
  }
  void spread(const Bundle<Real>& bundle, const Shape<Real>& shape, Support range,
              const Complex<Real> (&factors)[bundle_size]) const {
    kernels->spread(bundle, shape, range, factors);
  }
  [[nodiscard]] Climbed<Real> climb(const Residual<Real>& residual, const ClimbRequest<Real>& request) const {
    return kernels->climb(*this, residual, request);
  }
};

/// One sample at a time, with the standard library's functions.
template <class Real>
HostKernels<Real> plain_kernels() {
  return {
      [](const Residual<Real>& residual, const Shape<Real>& shape, Real widths) {
        const Support range = support(shape, residual.length, widths);
        return residual.im == nullptr ? partial_sums<false>(LoneThread{}, residual, shape, range)
                                      : partial_sums<true>(LoneThread{}, residual, shape, range);
      },
      [](const Residual<Real>& residual, const Shape<Real>& shape, Support range) {
        return partial_correlation(LoneThread{}, residual, shape, range);
      },
      [](const Residual<Real>& residual, const Shape<Real>& shape, Complex<Real> amplitude) {
        add_samples(LoneThread{}, residual, shape, amplitude);
      },
      [](const Real* a, const Real* b, int count) { return dot_samples(LoneThread{}, a, b, count); },
      [](const Real* samples, int count) { return peak_of_samples(LoneThread{}, samples, count); },
      [](const Component<Real>& atom, const PlanePart<Real>& tile, Real* jacobian) {
        derivative_samples(LoneThread{}, atom, tile, jacobian);
      },
      [](const Real* rows, const Real* others, int columns, Support range, Real* out) {
        for (int column = 0; column < columns; ++column) {
          Real totals[parameters_per_atom] = {};
          partial_products<1>(LoneThread{}, rows, others + column * jacobian_samples, range, totals);
          for (int row = 0; row < parameters_per_atom; ++row) out[row * system_stride + column] += totals[row];
        }
      },
      &eliminate_rows<Real>,
      [](const Bundle<Real>& bundle, const Shape<Real>& shape, Support range, Complex<Real>(&out)[bundle_size]) {
        Real totals[2 * bundle_size] = {};
        partial_projections<1>(LoneThread{}, bundle, shape, range, totals);
        for (int p = 0; p < bundle_size; ++p) out[p] = {totals[2 * p], totals[2 * p + 1]};
      },
      [](const Bundle<Real>& bundle, const Shape<Real>& shape, Support range, Sums<Real>* out) {
        Real totals[6 * bundle_size] = {};
        partial_projections<3>(LoneThread{}, bundle, shape, range, totals);
        for (int k = 0; k < 3 * bundle.count; ++k) out[k / 3].signal[k % 3] = {totals[2 * k], totals[2 * k + 1]};
      },
      [](const Bundle<Real>& bundle, const Shape<Real>& shape, Support range,
         const Complex<Real>(&factors)[bundle_size]) { spread_samples(LoneThread{}, bundle, shape, range, factors); },
      &climb<Real, HostTeam<Real>>};
}

}  // namespace act::detail
