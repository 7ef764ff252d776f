// Products of CSR rows with one residual: the first stage for a few residuals, and the second for any number.
#pragma once

#include "backends/cuda_sparse/blocked_pattern.hpp"
#include "backends/cuda_sparse/common.cuh"

namespace act::detail::sparse {

/// Returns the atom's score to each of the `lanes` threads that share it. The whole warp calls it, also past the end.
template <int rows, int lanes, int loads_in_flight, class Value, class Real>
__device__ Real score_atom(const CsrView<Value>& matrix, std::size_t atom, const Real* residual,
                           Real (&products)[rows]) {
  const bool exists = atom < matrix.shape.atoms;
  const Entries entries = exists ? matrix.entries(atom) : Entries{0, 0};
  const Value* values = matrix.values + entries.first * rows;
  const std::int32_t* columns = matrix.columns + entries.first;
  const int start = exists && matrix.shape.runs ? matrix.columns[atom] : 0;
#pragma unroll
  for (int r = 0; r < rows; ++r) products[r] = 0;
#pragma unroll 1
  for (int from = threadIdx.x % lanes; from < entries.count; from += loads_in_flight * lanes) {
    int column[loads_in_flight];
    Value value[loads_in_flight][rows];
#pragma unroll
    for (int j = 0; j < loads_in_flight; ++j) {
      const int i = from + j * lanes;
      const bool inside = i < entries.count;
      column[j] = !inside ? 0 : matrix.shape.runs ? start + i : __ldg(columns + i);
#pragma unroll
      for (int r = 0; r < rows; ++r) value[j][r] = inside ? values[r * entries.count + i] : Value(0.0F);
    }
#pragma unroll
    for (int j = 0; j < loads_in_flight; ++j) {
      const Real sample = __ldg(residual + column[j]);
#pragma unroll
      for (int r = 0; r < rows; ++r) products[r] += Real(value[j][r]) * sample;
    }
  }
  Real score = 0;
#pragma unroll
  for (int r = 0; r < rows; ++r) score += square(products[r] = reduce_lanes<lanes>(products[r], Sum()));
  return score;
}

constexpr int spmv_threads(int lanes) { return lanes == 1 ? chunk_atoms : 32 * lanes; }

/// A block takes one chunk and one residual. With 1 lane it is a thread a row, and with 32 a warp a row.
template <int rows, int lanes, class Value, class Real>
__global__ void __launch_bounds__(spmv_threads(lanes))
    spmv(CsrView<Value> matrix, Real unscale, const Real* residuals, Scores<Real> out) {
  const Real* residual = residuals + std::size_t(blockIdx.y) * matrix.shape.columns;
  Real top = 0;
#pragma unroll
  for (int first = 0; first < chunk_atoms; first += spmv_threads(lanes) / lanes) {
    const std::size_t atom = std::size_t(blockIdx.x) * chunk_atoms + first + threadIdx.x / lanes;
    Real products[rows];
    top = larger(top, score_atom < rows, lanes, lanes == 32 ? 8 : 4 > (matrix, atom, residual, products));
    if (out.products == nullptr || threadIdx.x % lanes != 0) continue;
#pragma unroll
    for (int r = 0; r < rows; ++r) out.template store_product<rows>(blockIdx.y, atom * rows + r, products[r] * unscale);
  }
  top = reduce_block(top, Real(0), Larger());
  if (threadIdx.x == 0) out.maxima[std::size_t(blockIdx.y) * out.stride + blockIdx.x] = float(sqrt(top) * unscale);
}

/// How many threads share a row. The host knows the rows' lengths, so it need not ask the device.
inline int lanes_for(const CsrShape& shape) {
  const std::size_t mean = shape.entries / shape.atoms;
  // The longest row holds up its whole block.
  if (mean <= 4 && shape.longest <= 64) return 1;
  return mean <= 128 && shape.longest <= 1024 ? 8 : 32;
}

template <class Value, class Real>
void queue_spmv(const CsrView<Value>& matrix, int lanes, Real unscale, const Real* residuals, int count,
                const Scores<Real>& out, cudaStream_t stream) {
  const dim3 grid(groups_covering(matrix.shape.atoms, chunk_atoms), count);
  with_rows_per_atom(matrix.shape, [&](auto constant) {
    constexpr int rows = decltype(constant)::value;
    const auto kernel = lanes == 1   ? spmv<rows, 1, Value, Real>
                        : lanes == 8 ? spmv<rows, 8, Value, Real>
                                     : spmv<rows, 32, Value, Real>;
    kernel<<<grid, spmv_threads(lanes), 0, stream>>>(matrix, unscale, residuals, out);
  });
}

template <class Value, class Real>
__global__ void narrow_values(const Real* values, std::size_t count, Real scale, Value* out) {
  const std::size_t i = std::size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count) out[i] = Value(float(values[i] * scale));
}

/// The product, sampled where the first stage leaves the winner in doubt. A block takes one residual.
/// `error` bounds the first stage's error, as a share of the sum of the magnitudes of a product's terms.
template <int rows, int lanes, class Real>
__global__ void __launch_bounds__(chunk_atoms* lanes)
    sddmm_best(CsrView<Real> matrix, AtomSizes sizes, float error, const Real* residuals, Scores<Real> first,
               std::int64_t* best) {
  constexpr int threads = chunk_atoms * lanes;
  constexpr unsigned chunks_a_round = 4096;
  __shared__ unsigned candidates[chunks_a_round];
  __shared__ unsigned candidate_count;
  const Real* residual = residuals + std::size_t(blockIdx.x) * matrix.shape.columns;
  const float* maxima = first.maxima + std::size_t(blockIdx.x) * first.stride;
  const unsigned chunks = groups_covering(matrix.shape.atoms, chunk_atoms);

  Real peak = 0;
  Real energy = 0;
  float top = 0;
#pragma unroll 8
  for (int n = threadIdx.x; n < matrix.shape.columns; n += threads) {
    peak = larger(peak, abs(residual[n]));
    energy += square(residual[n]);
  }
#pragma unroll 8
  for (unsigned chunk = threadIdx.x; chunk < chunks; chunk += threads) top = larger(top, maxima[chunk]);
  peak = reduce_block(peak, Real(0), Larger());
  const Real terms = smaller(sizes.sum * peak, sizes.norm * sqrt(reduce_block(energy, Real(0), Sum())));
  // The best may have been rounded up, and the true winner down.
  const float threshold = reduce_block(top, 0.0F, Larger()) - 2 * error * float(terms);

  Real score = 0;
  unsigned index = 0;
  for (unsigned from = 0; peak > 0 && from < chunks; from += chunks_a_round) {
    __syncthreads();
    if (threadIdx.x == 0) candidate_count = 0;
    __syncthreads();
#pragma unroll 8
    for (unsigned chunk = from + threadIdx.x; chunk < smaller(chunks, from + chunks_a_round); chunk += threads) {
      if (!(maxima[chunk] < threshold)) candidates[atomicAdd(&candidate_count, 1)] = chunk;
    }
    __syncthreads();
    for (unsigned i = 0; i < candidate_count; ++i) {
      const std::size_t atom = std::size_t(candidates[i]) * chunk_atoms + threadIdx.x / lanes;
      const unsigned its_index = atom < matrix.shape.atoms ? first.order[atom] : ~0U;
      Real products[rows];
      const Real its_score = score_atom<rows, lanes, 8>(matrix, atom, residual, products);
      if (!(its_score > score || (its_score == score && its_index < index))) continue;
      score = its_score;
      index = its_index;
    }
  }
  const bool leads = score == reduce_block(score, Real(0), Larger());
  index = reduce_block(leads ? index : ~0U, ~0U, Smaller());
  if (threadIdx.x == 0) best[blockIdx.x] = index;
}

}  // namespace act::detail::sparse
