// The loops over samples that a fit on the CPU calls, and the team of one thread that calls them.
#pragma once

#include "core/fit/bfgs.hpp"
#include "core/fit/sample_loops.hpp"

namespace act::detail {

template <class Real>
struct HostTeam;

/// Each does what its namesake in core/fit/sample_loops.hpp or bfgs.hpp does.
template <class Real>
struct HostKernels {
  Sums<Real> (*sums)(const Residual<Real>&, const Shape<Real>&);
  void (*add)(const Residual<Real>&, const Shape<Real>&, Complex<Real>);
  Real (*dot)(const Real*, const Real*, int);
  void (*derivatives)(const Component<Real>&, const Tile<Real>&, Real*, int);
  void (*gram)(const Real*, int, int, Real*);
  Climbed<Real> (*climb)(const HostTeam<Real>&, const Residual<Real>&, const ClimbRequest<Real>&);
};

struct LoneThread {
  static constexpr int size = 1;
  static int rank() { return 0; }
  static void sync() {}
  template <class T>
  static T sum(T value) {
    return value;
  }
  template <class T>
  static T max(T value) {
    return value;
  }
  static int jacobian_at(int row, int sample) { return row * jacobian_samples + sample; }
};

template <class Real>
struct HostTeam : LoneThread {
  const HostKernels<Real>* kernels;

  [[nodiscard]] Sums<Real> sums(const Residual<Real>& residual, const Shape<Real>& shape) const {
    return kernels->sums(residual, shape);
  }
  void add(const Residual<Real>& residual, const Shape<Real>& shape, Complex<Real> amplitude) const {
    kernels->add(residual, shape, amplitude);
  }
  Real dot(const Real* a, const Real* b, int count) const { return kernels->dot(a, b, count); }
  void derivatives(const Component<Real>& atom, const Tile<Real>& tile, Real* jacobian, int row) const {
    kernels->derivatives(atom, tile, jacobian, row);
  }
  void gram(const Real* jacobian, int rows, int count, Real* out) const { kernels->gram(jacobian, rows, count, out); }
  [[nodiscard]] Climbed<Real> climb(const Residual<Real>& residual, const ClimbRequest<Real>& request) const {
    return kernels->climb(*this, residual, request);
  }
};

/// One sample at a time, with the standard library's functions.
template <class Real>
HostKernels<Real> plain_kernels() {
  return {[](const Residual<Real>& residual, const Shape<Real>& shape) {
            return residual.im == nullptr ? partial_sums<false>(LoneThread{}, residual, shape)
                                          : partial_sums<true>(LoneThread{}, residual, shape);
          },
          [](const Residual<Real>& residual, const Shape<Real>& shape, Complex<Real> amplitude) {
            add_samples(LoneThread{}, residual, shape, amplitude);
          },
          [](const Real* a, const Real* b, int count) { return dot_samples(LoneThread{}, a, b, count); },
          [](const Component<Real>& atom, const Tile<Real>& tile, Real* jacobian, int row) {
            derivative_samples(LoneThread{}, atom, tile, jacobian, row);
          },
          [](const Real* jacobian, int rows, int count, Real* out) {
            gram_samples(LoneThread{}, jacobian, rows, count, out);
          },
          &climb<Real, HostTeam<Real>>};
}

}  // namespace act::detail
