#pragma once

#include "backends/host/kernels.hpp"

namespace act::detail {

/// The fit's loops in the widest vector instructions that this processor has.
template <class Real>
HostKernels<Real> vector_kernels();

template <>
HostKernels<float> vector_kernels<float>();
template <>
HostKernels<double> vector_kernels<double>();

/// Such as "AVX2".
const char* vector_instruction_set();

}  // namespace act::detail
