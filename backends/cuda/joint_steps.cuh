// The two dear steps of core/fit/joint_fit.hpp, for a block of joint_threads: forming the equations and solving them.
#pragma once

#include "core/fit/joint_equations.hpp"

namespace act::detail {

inline constexpr int joint_threads = 256;
inline constexpr int gram_tile = 128;              // samples
inline constexpr int gram_pitch = gram_tile + 16;  // which puts neighbouring rows on different banks
inline constexpr std::size_t gram_tile_bytes = max_joint_rows * gram_pitch * sizeof(float);

__device__ __forceinline__ float rounded_for_tensor_cores(float value) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return __uint_as_float(bits);
}

/// sums += (16 rows, of which the lane has `upper` and `lower`) (8 rows, of which it has `other`)', over 16 samples.
/// Both sides deal the samples to the lanes alike, so their order does not matter.
__device__ __forceinline__ void add_row_products(float (&sums)[4], uint4 upper, uint4 lower, uint4 other) {
  const auto half = [&](unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
  };
  half(upper.x, lower.x, upper.y, lower.y, other.x, other.y);
  half(upper.z, lower.z, upper.w, lower.w, other.z, other.w);
}

/// Fills the upper triangle of J J'. Rounding J to TF32 leaves it the Gram matrix of a Jacobian that is off by 3e-4,
/// which only bends a step; whether the step is taken is judged on the samples.
__device__ __forceinline__ void gram_on_tensor_cores(const Component<float>* atoms, int count, Residual<float> residual,
                                                     Support covered, float* tile, float* gram) {
  constexpr int squares_a_warp = 4;  // of 16 by 16 entries
  const int thread = int(threadIdx.x), group = thread % 32 / 4, place = thread % 4;
  const int last_row = parameters_per_atom * count;
  const int side = last_row / 16 + 1;
  int2 corners[squares_a_warp];
#pragma unroll
  for (int s = 0; s < squares_a_warp; ++s) {
    int row = 0, column = thread / 32 + s * joint_threads / 32;
    for (; row < side && column >= side; column -= side - row) ++row;
    corners[s] = {16 * row, 16 * column};
  }

  float sums[squares_a_warp][2][4] = {};
  const Support own = thread < count ? support(atoms[thread].shape, residual.length) : Support{};
  for (int plane = 0; plane < (residual.im == nullptr ? 1 : 2); ++plane) {
    for (int first = covered.first; first < covered.last; first += gram_tile) {
      if (!__syncthreads_or(own.first < first + gram_tile && own.last > first)) continue;
      const int n = first + thread % gram_tile;
      float* column = tile + thread % gram_tile;
      if (thread >= gram_tile)
        column[last_row * gram_pitch] =
            n < covered.last ? rounded_for_tensor_cores((plane == 0 ? residual.re : residual.im)[n]) : 0;
#pragma unroll 2
      for (int m = thread / gram_tile; m < count; m += joint_threads / gram_tile) {
        float rows[parameters_per_atom];
        derivatives_at(atoms[m], n < covered.last ? Complex<float>{float(1 - plane), float(-plane)} : Complex<float>{},
                       n, rows);
#pragma unroll
        for (int k = 0; k < parameters_per_atom; ++k)
          column[(parameters_per_atom * m + k) * gram_pitch] = rounded_for_tensor_cores(rows[k]);
      }
      __syncthreads();
      const auto row_at = [&](int row) {
        return reinterpret_cast<const uint4*>(tile + min(row + group, last_row) * gram_pitch) + place;
      };
#pragma unroll
      for (int s = 0; s < squares_a_warp; ++s) {
        if (corners[s].x > last_row) continue;
        const uint4 *upper = row_at(corners[s].x), *lower = row_at(corners[s].x + 8);
        const uint4 *left = row_at(corners[s].y), *right = row_at(corners[s].y + 8);
#pragma unroll 4
        for (int k = 0; k < gram_tile / 4; k += 4) {
          add_row_products(sums[s][0], upper[k], lower[k], left[k]);
          add_row_products(sums[s][1], upper[k], lower[k], right[k]);
        }
      }
    }
  }
#pragma unroll
  for (int entry = 0; entry < squares_a_warp * 8; ++entry) {
    const int row = corners[entry / 8].x + group + entry / 2 % 2 * 8;
    const int column = corners[entry / 8].y + entry / 4 % 2 * 8 + 2 * place + entry % 2;
    if (row <= last_row) gram[row * system_stride + column] = sums[entry / 8][entry / 4 % 2][entry % 4];
  }
  __syncthreads();
}

/// Gauss-Jordan elimination in registers. Thread (i, k) holds the entries (i + 16 p, k + 16 q), for p and q below
/// `side`, and the pivot's row goes through `passed`, which has room for two rows.
template <int side = 1, class Real>
__device__ __forceinline__ bool solve_in_registers(const Real* gram, JointNotes<Real>& notes, int n, Real* passed) {
  if constexpr (16 * side < max_joint_rows - 1) {
    if (n > 16 * side) return solve_in_registers<side + 1>(gram, notes, n, passed);
  }
  const int i = int(threadIdx.x) / 16, k = int(threadIdx.x) % 16;
  Real entries[side][side], pulls[side], inverses[side] = {};
#pragma unroll
  for (int p = 0; p < side; ++p) {
    const int row = i + 16 * p;
    pulls[p] = row < n ? notes.pull[row] : 0;
#pragma unroll
    for (int q = 0; q < side; ++q) {
      const int column = k + 16 * q;
      entries[p][q] = max(row, column) < n ? gram[min(row, column) * system_stride + max(row, column)] : 0;
    }
    if (i == k && row < n) entries[p][p] = notes.diagonal[row];
  }
#pragma unroll
  for (int p = 0; p < side; ++p) {
#pragma unroll 1
    for (int j = 0; j < min(16, n - 16 * p); ++j) {
      Real* const pivot_row = passed + j % 2 * system_stride;
      Real factors[side];
#pragma unroll
      for (int q = 0; q < side; ++q) {
        if (i == j && q >= p) pivot_row[16 * q + k] = entries[p][q];
        factors[q] = __shfl_sync(0xffffffff, entries[q][p], j, 16);
      }
      if (i == j && k == 0) pivot_row[16 * side] = pulls[p];
      __syncthreads();
      const Real pivot = pivot_row[16 * p + j];
      const Real inverse = 1 / pivot;
      if (i == j) inverses[p] = pivot > 0 ? inverse : 0;
      if (i == j) factors[p] = 0;
#pragma unroll
      for (int r = 0; r < side; ++r) {
        const Real factor = factors[r] * inverse;
        pulls[r] -= factor * pivot_row[16 * side];
#pragma unroll
        for (int q = p; q < side; ++q) entries[r][q] -= factor * pivot_row[16 * q + k];
      }
    }
  }
  bool is_definite = true;
#pragma unroll
  for (int p = 0; p < side; ++p) {
    if (k != 0 || i + 16 * p >= n) continue;
    notes.step[i + 16 * p] = pulls[p] * inverses[p];
    is_definite = is_definite && inverses[p] > 0;
  }
  return __syncthreads_and(is_definite) != 0;
}

}  // namespace act::detail
