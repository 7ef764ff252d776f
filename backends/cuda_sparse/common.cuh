// A search on the GPU has two stages. The first multiplies, in any precision, and keeps only the largest product of
// each chunk of atoms. The second rescores the chunks that come within rounding error of the best.
#pragma once

#include "backends/cuda/runtime.cuh"
#include "backends/sparse/csr.hpp"

namespace act::detail::sparse {

inline constexpr int chunk_atoms = 64;
/// Values and residuals are scaled to this peak, far from both ends of float16's range.
inline constexpr float narrow_peak = 256;

/// What a first stage writes.
template <class Real>
struct Scores {
  float* maxima;    ///< for each residual and chunk, the square root of the best score
  unsigned stride;  ///< from one residual's maxima to the next's
  Real* products;   ///< null in a search; otherwise every row's product, in the dictionary's order
  const std::uint32_t* order;
  std::size_t atoms;

  template <int rows>
  __device__ void store_product(int residual, std::size_t row, Real value) const {
    if (row < atoms * rows) products[(residual * atoms + order[row / rows]) * rows + row % rows] = value;
  }
};

struct Larger {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return larger(a, b);
  }
};

struct Smaller {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return smaller(a, b);
  }
};

struct Sum {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

/// Over each `lanes` neighbouring threads, all of which get the result. The whole warp calls it.
template <int lanes, class T, class Combine>
__device__ T reduce_lanes(T value, Combine combine) {
#pragma unroll
  for (int step = lanes / 2; step > 0; step /= 2) value = combine(value, __shfl_xor_sync(~0U, value, step));
  return value;
}

/// Over the block, whose threads all get the result. `neutral` changes nothing when combined.
template <class T, class Combine>
__device__ T reduce_block(T value, T neutral, Combine combine) {
  __shared__ T of_warp[32];
  const unsigned lane = threadIdx.x % 32;
  value = reduce_lanes<32>(value, combine);
  __syncthreads();
  if (lane == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return reduce_lanes<32>(lane < blockDim.x / 32 ? of_warp[lane] : neutral, combine);
}

/// Calls `call` with the count as a compile-time constant.
template <class Call>
void with_rows_per_atom(const CsrShape& shape, Call call) {
  shape.rows_per_atom == 1 ? call(std::integral_constant<int, 1>()) : call(std::integral_constant<int, 2>());
  ACT_CUDA_CHECK(cudaGetLastError());
}

}  // namespace act::detail::sparse
