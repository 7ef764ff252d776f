// The two number formats of the tensor cores' product, and where a warp holds its operands.
//
// Residuals are stored in lines of 128 bytes: one column of as many residuals as fit, in eight 16-byte pieces. In a
// step of the product, thread 4 g + t holds piece g of the vectors t, t + 4, ... Which vector takes which place along
// the product's depth does not matter so long as both operands agree, so nothing has to pass between threads.
#pragma once

#include <cuda_fp16.h>

#include "backends/cuda_sparse/common.cuh"

namespace act::detail::sparse {

struct alignas(16) Piece {
  unsigned words[4];
};

/// Lines are stored in bands: this many for the first column, then for the next.
inline constexpr int lines_per_band = 2;
inline constexpr unsigned pieces_per_column = 8 * lines_per_band;

/// Piece g of a column's first line is at place_of(column) ^ g in its band, so that neighbouring columns keep the same
/// piece in different banks of the cache.
ACT_HD unsigned place_of(unsigned column) { return column * pieces_per_column + column % 4 * 2; }

struct Float16 {
  using Value = unsigned short;
  static constexpr int per_piece = 8;
  static constexpr int vectors = 4;  ///< that a thread holds in a step

  __device__ static Value round(float value) { return __half_as_ushort(__float2half_rn(value)); }
  /// An operand has two registers along the depth; these give number `part`.
  __device__ static unsigned operand(const Piece (&pieces)[vectors], int residual, int part) {
    return __byte_perm(pieces[2 * part].words[residual / 2], pieces[2 * part + 1].words[residual / 2],
                       residual % 2 == 0 ? 0x5410 : 0x7632);
  }
  __device__ static unsigned operand(const Value (&values)[vectors], int part) {
    return __byte_perm(values[2 * part], values[2 * part + 1], 0x5410);
  }
  __device__ static void multiply_add(const unsigned (&a)[4], const unsigned (&b)[2], float (&c)[4]) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  }
};

struct Tf32 {
  using Value = unsigned;
  static constexpr int per_piece = 4;
  static constexpr int vectors = 2;

  __device__ static Value round(float value) {
    Value rounded;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(value));
    return rounded;
  }
  __device__ static unsigned operand(const Piece (&pieces)[vectors], int residual, int part) {
    return pieces[part].words[residual];
  }
  __device__ static unsigned operand(const Value (&values)[vectors], int part) { return values[part]; }
  __device__ static void multiply_add(const unsigned (&a)[4], const unsigned (&b)[2], float (&c)[4]) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  }
};

}  // namespace act::detail::sparse
