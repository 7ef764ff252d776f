// The two number formats of the tensor cores' product, and how a warp reads its operands.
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

/// Neighbouring columns keep a piece in different banks of the cache.
__device__ inline unsigned piece_at(unsigned column, unsigned piece) { return column * 8 + (piece ^ column % 4 * 2); }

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

/// Both operands on the device: a BlockedPattern with its values, and the residuals' lines.
template <class Format>
struct TensorOperands {
  const std::uint64_t* offsets;
  const std::int32_t* columns;
  const typename Format::Value* values;
  unsigned groups;
  const Piece* pieces;
  unsigned pieces_per_line;  ///< over all the columns
  const float* peaks;        ///< of each residual
  int count;                 ///< of residuals
  float value_peak;

  [[nodiscard]] __device__ float unscale(int residual) const {
    return peaks[residual] * (value_peak / (narrow_peak * narrow_peak));
  }
};

/// A thread's share of one step, for `lines` lines from blockIdx.y * lines on. It is zero past the group's end.
template <class Format, int height, int lines>
struct Step {
  static constexpr int depth = 4 * Format::vectors;

  Piece pieces[lines][Format::vectors];
  typename Format::Value values[height / 8][Format::vectors];  ///< of rows g and g + 8

  __device__ Step(const TensorOperands<Format>& in, std::uint64_t first, int left) {
    const unsigned g = threadIdx.x % 32 / 4;
    const int t = threadIdx.x % 4;
    const std::int32_t* columns = in.columns + first + t;
    const typename Format::Value* stored = in.values + (first + t) * height + g;
    const Piece* first_line = in.pieces + std::size_t(blockIdx.y) * lines * in.pieces_per_line;
    unsigned at[Format::vectors];
#pragma unroll
    for (int j = 0; j < Format::vectors; ++j) {
      const bool inside = t + 4 * j < left;
      at[j] = piece_at(inside ? __ldg(columns + 4 * j) : 0, g);
#pragma unroll
      for (int half = 0; half < height / 8; ++half)
        values[half][j] = inside ? __ldg(stored + 4 * j * height + 8 * half) : 0;
    }
#pragma unroll
    for (int j = 0; j < Format::vectors; ++j) {
#pragma unroll
      for (int line = 0; line < lines; ++line) {
        const auto* piece = reinterpret_cast<const uint4*>(first_line + (line * in.pieces_per_line + at[j]));
        const uint4 words = t + 4 * j < left ? __ldg(piece) : uint4{};
        pieces[line][j] = {{words.x, words.y, words.z, words.w}};
      }
    }
  }
};

}  // namespace act::detail::sparse
