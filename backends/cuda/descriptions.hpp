#pragma once

namespace act::detail {

inline constexpr const char* cuda_description = "no stored dictionary, fused kernels, the whole fit on the GPU";
inline constexpr const char* cublas_description = "stored dictionary, cuBLAS products, LBFGS++ refinement";

}  // namespace act::detail
