// The products of a grid's search on tensor cores. They only filter: every atom within their error of the best is
// listed, to be scored again exactly.
#pragma once

#include "backends/cuda/grid_tables.cuh"

namespace act::detail {

__device__ __forceinline__ void multiply_add(float (&sum)[4], uint4 a, unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

__device__ __forceinline__ uint4 enveloped(uint4 part, uint2 envelope) {
  const auto times = [](unsigned a, unsigned b) {
    const __half2 product = __hmul2(reinterpret_cast<const __half2&>(a), reinterpret_cast<const __half2&>(b));
    return reinterpret_cast<const unsigned&>(product);
  };
  return {times(part.x, envelope.x), times(part.y, envelope.x), times(part.z, envelope.y), times(part.w, envelope.y)};
}

/// A warp's product of one tile and one panel, at several widths. Loads run `ahead` steps before their use.
template <int products, int widths, int ahead>
class TileProduct {
 public:
  __device__ TileProduct(const ProductTables& tables, int panel, int first_width)
      : tables_(tables), panel_(panel), first_width_(first_width) {}

  __device__ __forceinline__ void multiply(const uint4* parts, int offset, int steps) {
    static_assert(ahead <= most_steps_ahead);
    const std::size_t first_step = std::size_t(offset * tables_.panels + panel_) * tables_.steps;
    const uint4* factors = tables_.factors + first_step * 4 * warp_size + lane();
    const uint2* envelopes =
        tables_.envelopes + (std::size_t(offset) * tables_.steps * 4 + lane() % 4) * tables_.widths + first_width_;
    parts += lane();
    const auto load_next = [&](Operands& to) {
#pragma unroll
      for (int i = 0; i < 2; ++i, parts += warp_size) to.parts[i] = __ldca(parts);
#pragma unroll
      for (int i = 0; i < 4; ++i, factors += warp_size) to.factors[i] = __ldg(factors);
      to.envelopes = *reinterpret_cast<const Envelopes*>(envelopes);
      envelopes += 4 * tables_.widths;
    };
    Operands ring[ahead + 1];
#pragma unroll
    for (int i = 0; i < ahead; ++i) load_next(ring[i]);
      // A branch within the loop would draw the loads down to their use.
#pragma unroll 1
    for (; steps > ahead; steps -= ahead + 1) {
#pragma unroll
      for (int i = 0; i <= ahead; ++i) {
        load_next(ring[(i + ahead) % (ahead + 1)]);
        add_step(ring[i]);
      }
    }
#pragma unroll
    for (int i = 0; i < ahead; ++i) {
      if (i < steps) add_step(ring[i]);
    }
  }

  /// `rows` are the lane's two.
  __device__ __forceinline__ void list_finalists(const TileRow (&rows)[2], Finalists* finalists) const {
    Scores scores[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) scores[half] = score(half, rows[half], finalists[rows[half].window]);
#pragma unroll
    for (int half = 0; half < 2; ++half) list(scores[half], rows[half], finalists[rows[half].window]);
  }

 private:
  static constexpr int fragments = 8 / products;
  static constexpr int atoms = 4 * widths * fragments;  ///< of a lane's row: by width, fragment, column and sign

  struct alignas(widths > 1 ? 16 : 8) Envelopes {
    uint2 of[widths];
  };
  struct Operands {
    uint4 parts[2];
    uint4 factors[4];
    Envelopes envelopes;
  };

  struct Scores {
    float of[atoms];
    float top;
    float earlier_root;  ///< the window's best before
  };

  __device__ static int lane() { return int(threadIdx.x % warp_size); }

  __device__ __forceinline__ void add_step(const Operands& step) {
#pragma unroll
    for (int width = 0; width < widths; ++width) {
      const uint4 even = enveloped(step.parts[0], step.envelopes.of[width]);
      const uint4 odd = enveloped(step.parts[1], step.envelopes.of[width]);
#pragma unroll
      for (int pair = 0; pair < 8; ++pair) {
        const uint4 factor = step.factors[pair / 2];
        multiply_add(sums_[width][pair], takes_odd_part(pair % products) ? odd : even,
                     pair % 2 == 0 ? factor.x : factor.z, pair % 2 == 0 ? factor.y : factor.w);
      }
    }
  }

  [[nodiscard]] __device__ __forceinline__ unsigned place_of(TileRow row, int own) const {
    const unsigned line = row.centre * tables_.widths + first_width_ + own / 4 / fragments;
    const unsigned column = (panel_ * fragments + own / 4 % fragments) * 8 + lane() % 4 * 2;
    return (line * tables_.column_count() + column) * 2 + own % 4;
  }

  [[nodiscard]] __device__ __forceinline__ Scores score(int half, TileRow row, const Finalists& list) const {
    Scores scores{{}, 0, __uint_as_float(__ldcg(&list.top))};
    const float4* weights = tables_.weights + std::size_t(place_of(row, 0) / 4) * (products - 1);
#pragma unroll
    for (int own = 0; own < atoms; ++own) {
      const int width = own / 4 / fragments;
      const int fragment = own / 4 % fragments;
      const auto weight = [&](int term) {
        const float4 four = __ldg(weights + width * (tables_.column_count() / 2 * (products - 1)) +
                                  (fragment * 4 * (products - 1) + term));
        return own % 4 == 0 ? four.x : own % 4 == 1 ? four.y : own % 4 == 2 ? four.z : four.w;
      };
      const auto sum = [&](int product) { return sums_[width][fragment * products + product][2 * half + own / 2 % 2]; };
      const float sign = own % 2 == 0 ? 1 : -1;
      const float re = sum(0) - sign * sum(1);
      if constexpr (products == 2) {
        scores.of[own] = square(weight(0) * re);
      } else {
        scores.of[own] = GridWeights<float>{weight(0), weight(1), weight(2)}.score({re, sum(2) + sign * sum(3)});
      }
      scores.top = fmaxf(scores.top, scores.of[own]);
    }
    if (row.is_padding) scores.top = 0;
    return scores;
  }

  __device__ __forceinline__ void list(const Scores& scores, TileRow row, Finalists& list) const {
    if (!__any_sync(whole_warp, scores.top > least_finalist(scores.earlier_root))) return;
    // Positive floats order as their bits do.
    const unsigned same_window = __match_any_sync(whole_warp, row.window);
    const float best = __uint_as_float(__reduce_max_sync(same_window, __float_as_uint(scores.top)));
    const float root = sqrtf(best);
    if (scores.top == best && root > scores.earlier_root) atomicMax(&list.top, __float_as_uint(root));
    const float floor = least_finalist(fmaxf(root, scores.earlier_root));
    if (!(scores.top > floor)) return;
    unsigned long long chosen = 0;
#pragma unroll
    for (int own = 0; own < atoms; ++own) chosen |= (scores.of[own] > floor ? 1ULL : 0) << own;
    // Each is listed under its lane's best score, which can only keep it in the running longer.
    for (unsigned at = atomicAdd(&list.count, __popcll(chosen)); chosen != 0 && at < max_finalists;
         chosen &= chosen - 1) {
      list.listed[at++] = make_candidate(scores.top, place_of(row, __ffsll(chosen) - 1));
    }
  }

  const ProductTables& tables_;
  int panel_;
  int first_width_;
  float sums_[widths][8][4] = {};
};

inline constexpr int most_filter_threads = 256;

/// An item is a tile at `widths` widths. A block has one panel and a run of items, which its warps take as they come
/// free. So they share their operands through the first-level cache, and one multiplies while another lists.
template <int products, int widths, int ahead>
__global__ void __launch_bounds__(most_filter_threads, 1)
    filter_products(const __grid_constant__ ProductTables tables, int windows, int items_a_block, const uint4* parts,
                    Finalists* finalists) {
  __shared__ int next_item;
  const int lane = int(threadIdx.x) % warp_size;
  const int first_item = int(blockIdx.x) / tables.panels * items_a_block;
  const int items_a_tile = int(groups_covering(tables.grid.log_width.count, widths));
  const int tiles = tables.offset_count * tables.tiles_an_offset(windows);
  const int last_item = smaller(first_item + items_a_block, tiles * items_a_tile);
  if (threadIdx.x == 0) next_item = first_item + int(blockDim.x) / warp_size;
  __syncthreads();

#pragma unroll 1
  for (int item = first_item + int(threadIdx.x) / warp_size; item < last_item;
       item = __shfl_sync(whole_warp, lane == 0 ? atomicAdd(&next_item, 1) : 0, 0)) {
    const int tile = item / items_a_tile;
    const int first_width = (items_a_tile - 1 - item % items_a_tile) * widths;
    const TileRow rows[2] = {tables.row(tile, lane / 4, windows), tables.row(tile, lane / 4 + 8, windows)};
    const auto is_searched = [&](TileRow row) {
      return __uint_as_float(__ldcg(&finalists[row.window].top)) < INFINITY;
    };
    const int reach = tables.centres[__shfl_sync(whole_warp, rows[0].centre, 0)].reach;
    const int widest = smaller(first_width + widths, int(tables.grid.log_width.count)) - 1;
    const int steps = tables.steps_over(smaller(reach, tables.lengths[widest]));
    follow_earlier_kernel();
    // With a few windows, asking takes longer than it can save.
    const bool is_idle =
        windows > few_windows && !__any_sync(whole_warp, int(is_searched(rows[0])) + int(is_searched(rows[1])) > 0);
    if (is_idle || steps == 0) continue;

    TileProduct<products, widths, ahead> product(tables, int(blockIdx.x) % tables.panels, first_width);
    product.multiply(parts + std::size_t(tile) * tables.steps * 2 * warp_size, rows[0].centre / tables.centre_count,
                     steps);
    product.list_finalists(rows, finalists);
  }
}

}  // namespace act::detail
