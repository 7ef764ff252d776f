// How a warp walks through its groups of the blocked matrix, and reads each step's operands.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "backends/cuda_sparse/tensor_formats.cuh"

namespace act::detail::sparse {

inline constexpr int spmm_warps = 8;

/// Both operands on the device: a BlockedPattern with its values, and the residuals' lines.
template <class Format>
struct TensorOperands {
  const std::uint64_t* offsets;
  const unsigned* places;  ///< place_of each vector's column
  const typename Format::Value* values;
  unsigned groups;
  const Piece* pieces;
  unsigned pieces_per_band;
  const float* peaks;  ///< of each residual
  int count;           ///< of residuals
  float value_peak;
  int warps_per_chunk;  ///< a power of two

  [[nodiscard]] __device__ float unscale(int residual) const {
    return peaks[residual] * (value_peak / (narrow_peak * narrow_peak));
  }
};

/// A thread's share of one step. Past the group's end the values are zero.
template <class Format, int height, int lines>
struct Step {
  static constexpr int depth = 4 * Format::vectors;

  Piece pieces[lines][Format::vectors];
  typename Format::Value values[height / 8][Format::vectors];  ///< of rows g and g + 8
};

/// Reads `lines` lines from blockIdx.y * lines on. The warp's vectors lie together, so it copies many at a time into
/// shared memory: otherwise every step would wait for its columns before it could ask for the residuals.
template <class Format, int height, int lines>
class GroupReader {
 public:
  using ThisStep = Step<Format, height, lines>;

  __device__ GroupReader(const TensorOperands<Format>& in, int rows_per_chunk) : in_(in) {
    __shared__ Stage stages[spmm_warps];
    stage_ = &stages[threadIdx.x / 32];
    const unsigned line = blockIdx.y * lines;
    first_line_ = reinterpret_cast<const uint4*>(in.pieces) + std::size_t(line / lines_per_band) * in.pieces_per_band +
                  line % lines_per_band * 8;
    piece_ = threadIdx.x % 32 / 4;
    my_values_ = shared_address(stage_->values + threadIdx.x % 4 * height + piece_);
    my_places_ = shared_address(stage_->places + threadIdx.x % 4);
    // The steps are bound by integer arithmetic. This stops the compiler from working these out again in each.
    asm volatile("" : "+l"(first_line_), "+r"(piece_), "+r"(my_values_), "+r"(my_places_));
    const unsigned groups = rows_per_chunk / height / in.warps_per_chunk;
    first_group_ = smaller((blockIdx.x * spmm_warps + threadIdx.x / 32) * groups, in.groups);
    groups_ = smaller(groups, in.groups - first_group_);
    const std::uint64_t offset = in.offsets[first_group_ + smaller(threadIdx.x % 32, groups_)];
    first_vector_ = __shfl_sync(~0U, offset, 0);
    start_ = int(offset - first_vector_);
    refill(0);
  }

  [[nodiscard]] __device__ unsigned first_group() const { return first_group_; }
  [[nodiscard]] __device__ unsigned groups() const { return groups_; }

  /// Calls multiply(step) for each step of the warp's group number `group`. Groups are taken in order.
  template <class Multiply>
  __device__ void for_each_step(unsigned group, Multiply multiply) {
    const int end = __shfl_sync(~0U, start_, group + 1);
    int at = __shfl_sync(~0U, start_, group);
#pragma unroll 1
    do {
      if (smaller(at + ThisStep::depth, end) > staged_from_ + stage_vectors) refill(at);
      multiply(read(at - staged_from_, end - at));
    } while ((at += ThisStep::depth) < end);
  }

 private:
  using Value = typename Format::Value;
  static constexpr int pieces_per_vector = height * sizeof(Value) / sizeof(Piece);
  static constexpr int stage_vectors = 192 / pieces_per_vector;

  struct alignas(16) Stage {
    Value values[stage_vectors * height];
    unsigned places[stage_vectors + ThisStep::depth];
  };

  __device__ static unsigned shared_address(const void* pointer) { return unsigned(__cvta_generic_to_shared(pointer)); }
  template <class T>
  __device__ static const T* shared_pointer(unsigned address) {
    return static_cast<const T*>(__cvta_shared_to_generic(address));
  }

  __device__ void refill(int from) {
    staged_from_ = from;
    const int count = smaller(stage_vectors, __shfl_sync(~0U, start_, groups_) - from);
    const auto* values = reinterpret_cast<const Piece*>(in_.values + (first_vector_ + from) * height);
    __syncwarp();
    for (int i = threadIdx.x % 32; i < count * pieces_per_vector; i += 32) {
      __pipeline_memcpy_async(reinterpret_cast<Piece*>(stage_->values) + i, values + i, sizeof(Piece));
      if (i < count) __pipeline_memcpy_async(stage_->places + i, in_.places + first_vector_ + from + i, 4);
    }
    // A last step reads the residuals of whatever places follow, and multiplies them by zero.
    if (threadIdx.x % 32 < ThisStep::depth) stage_->places[count + threadIdx.x % 32] = 0;
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
  }

  __device__ ThisStep read(int first, int left) const {
    const unsigned* places = shared_pointer<unsigned>(my_places_) + first;
    const Value* values = shared_pointer<Value>(my_values_) + first * height;
    const int left_for_me = left - int(threadIdx.x % 4);
    ThisStep step;
#pragma unroll
    for (int j = 0; j < Format::vectors; ++j) {
      const uint4* piece = first_line_ + (places[4 * j] ^ piece_);
#pragma unroll
      for (int line = 0; line < lines; ++line) {
        const uint4 words = __ldg(piece + 8 * line);
        step.pieces[line][j] = {{words.x, words.y, words.z, words.w}};
      }
#pragma unroll
      for (int half = 0; half < height / 8; ++half) {
        step.values[half][j] = 4 * j < left_for_me ? values[4 * j * height + 8 * half] : 0;
      }
    }
    return step;
  }

  const TensorOperands<Format>& in_;
  const uint4* first_line_;
  unsigned piece_;
  Stage* stage_;
  unsigned my_values_;  // addresses in the stage
  unsigned my_places_;
  unsigned first_group_;
  unsigned groups_;
  std::uint64_t first_vector_;
  int start_;  // of the group that has this lane's number, counted from the warp's first vector
  int staged_from_;
};

/// `tops` holds the best score of each of the block's residuals in each warp.
template <class Format, class Real, int residuals>
__device__ void store_maxima(const TensorOperands<Format>& in, const float (&tops)[residuals][spmm_warps + 1],
                             const Scores<Real>& out) {
  const int shift = __ffs(in.warps_per_chunk) - 1;
  float unscale[residuals / 32];
#pragma unroll
  for (int from = 0; from < residuals; from += 32) {
    unscale[from / 32] =
        in.unscale(smaller<int>(blockIdx.y * residuals + from + threadIdx.x / spmm_warps, in.count - 1));
  }
  __syncthreads();
#pragma unroll
  for (int from = 0; from < residuals; from += 32) {
    const int place = from + threadIdx.x / spmm_warps;
    const int warp = threadIdx.x % spmm_warps;
    float top = tops[place][warp];
    for (int step = 1; step < in.warps_per_chunk; step *= 2) top = larger(top, __shfl_xor_sync(~0U, top, step));
    const int residual = blockIdx.y * residuals + place;
    const unsigned chunk = (blockIdx.x * spmm_warps + warp) >> shift;
    if (residual >= in.count || chunk >= out.stride || (warp & (in.warps_per_chunk - 1)) != 0) continue;
    out.maxima[std::size_t(residual) * out.stride + chunk] = sqrtf(top) * unscale[from / 32];
  }
}

}  // namespace act::detail::sparse
