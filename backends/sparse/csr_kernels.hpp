// Sparse products with the argmax fused in, in the widest vector instructions that this processor has.
#pragma once

#include "backends/sparse/csr.hpp"

namespace act::detail {

template <class Real>
struct Best {
  Real score = -1;
  std::size_t atom = 0;
};

/// Scores the atoms [first, last), fewer than 2^24, on some residuals.
template <class Real>
struct CsrTask {
  CsrView<Real> matrix;
  std::size_t first;
  std::size_t last;
  const Real* residuals;
  int count;         ///< of residuals
  Best<Real>* best;  ///< receives one for each
  Real* products;    ///< null, or receives every row's product with each
};

template <class Real>
struct CsrKernels {
  int lanes;
  /// For one residual, with its samples across the lanes.
  void (*single)(const CsrTask<Real>&);
  /// For up to 1 or 4 times `lanes` residuals, one in each lane. They are stored a column at a time, that many wide.
  void (*narrow_tile)(const CsrTask<Real>&);
  void (*wide_tile)(const CsrTask<Real>&);
};

inline constexpr int vectors_in_wide_tile = 4;

void choose_csr_kernels(CsrKernels<float>& kernels);
void choose_csr_kernels(CsrKernels<double>& kernels);

}  // namespace act::detail
