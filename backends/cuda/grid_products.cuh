// The products of core/fit/folded_grid.hpp on tensor cores, in half precision. They only filter: every atom within
// their error of the best is listed, to be scored again exactly.
//
// Operands lie in memory in the order in which mma.sync.m16n8k16 wants them in registers, so a warp needs only
// coalesced loads. With g = lane / 4 and t = lane % 4, a lane holds
//
//     A: rows g and g + 8, at u = 2t, 2t + 1, 2t + 8, 2t + 9       B: column g, at the same u
//     the result: rows g and g + 8, at columns 2t and 2t + 1
#pragma once

#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include "backends/cuda/steps.cuh"
#include "backends/cuda/team.cuh"
#include "core/fit/folded_grid.hpp"

namespace act::detail {

inline constexpr int strip_rows = 32;   // a warp's rows: two fragments of A
inline constexpr int step_length = 16;  // the u of one mma
inline constexpr int windows_per_block = 4;
inline constexpr int panels_per_block = 4;
inline constexpr int filter_threads = windows_per_block * panels_per_block * warp_size;
inline constexpr int step_size = 4 * warp_size;  // uint4 in one step of a strip, and of a panel
inline constexpr int most_panel_weights = 32 * 3 * warp_size;
inline constexpr double filter_widths = 3.5;  // the envelope's tail beyond holds 9e-4 of its norm
inline constexpr float filter_norm = 256;     // residuals are scaled to it, which keeps them in half's normal range
/// Twice the filter's error: 1e-3 of the norm from rounding both operands, and as much from the envelope's tail.
inline constexpr float filter_margin = 4e-3F * filter_norm;
inline constexpr unsigned max_finalists = 16384;

/// For two chunks of steps, one in use and one on its way, and the weights.
constexpr int filter_shared_bytes(int chunk) {
  return 2 * chunk * 2 * filter_threads * sizeof(uint4) + panels_per_block * most_panel_weights * sizeof(float);
}

struct Finalists {
  unsigned top;  ///< the bits of the best root score so far
  unsigned count;
  Candidate listed[max_finalists];  ///< by their place in the products, which ProductTables::atom decodes
};

struct ProductTables {
  const FoldedRow* rows;
  const FoldedColumn* columns;
  uint4* factors;  ///< by panel, step, quarter, lane; a quarter is two of the eight (product, column fragment) pairs
  float* weights;  ///< by strip, panel, lane's atom, term, lane
  int strips;
  int panels;
  int steps;
  int products;

  /// A warp's eight fragments of B are shared between the products and the columns.
  [[nodiscard]] __host__ __device__ int panel_columns() const { return 64 / products; }
  [[nodiscard]] __host__ __device__ int atoms_per_lane() const { return 2 * panel_columns(); }
  /// In uint4: even and odd parts of both row fragments, for each step.
  [[nodiscard]] __host__ __device__ std::size_t strip_size() const { return std::size_t(steps) * step_size; }

  /// Places run over strip, panel, the lane's own atoms and lane. A lane's atoms run over row fragment, column
  /// fragment, result register and sign.
  [[nodiscard]] __device__ std::uint32_t atom(std::uint32_t place) const {
    const int lane = int(place % warp_size);
    const int own = int(place / warp_size) % atoms_per_lane();
    const int tile = int(place / warp_size) / atoms_per_lane();
    const int strip = tile / panels;
    const int panel = tile % panels;
    const int fragments = panel_columns() / 8;
    const int result = own / 2 % 4;
    const int row = strip * strip_rows + own / 8 / fragments * 16 + result / 2 * 8 + lane / 4;
    const int column = panel * panel_columns() + own / 8 % fragments * 8 + lane % 4 * 2 + result % 2;
    const std::uint32_t in_column = columns[column].index[own % 2];
    return rows[row].index == no_atom || in_column == no_atom ? no_atom : rows[row].index + in_column;
  }
};

__device__ __forceinline__ unsigned pack_halves(float low, float high) {
  const __half2 pair = __floats2half2_rn(low, high);
  return reinterpret_cast<const unsigned&>(pair);
}

/// A block for each panel and step, and a warp for each quarter.
static __global__ void fill_factors(ProductTables tables) {
  const int lane = int(threadIdx.x) % warp_size;
  const int u = int(blockIdx.y) * step_length + lane % 4 * 2;
  unsigned words[4];
  for (int word = 0; word < 4; ++word) {
    const int pair = int(threadIdx.x) / warp_size * 2 + word / 2;
    const int product = pair % tables.products;
    const FoldedColumn column =
        tables.columns[blockIdx.x * tables.panel_columns() + pair / tables.products * 8 + lane / 4];
    const int at = u + word % 2 * 8;
    words[word] = pack_halves(float(column.factor(product, at)), float(column.factor(product, at + 1)));
  }
  tables.factors[blockIdx.x * tables.strip_size() + blockIdx.y * blockDim.x + threadIdx.x] = {words[0], words[1],
                                                                                              words[2], words[3]};
}

/// A warp for each atom. `silence` is a window of zeros.
static __global__ void fill_weights(ProductTables tables, GridLayout grid, Bounds<double> limits,
                                    Residual<float> silence) {
  const int lane = int(blockIdx.y);
  const std::uint32_t atom = tables.atom(blockIdx.x * warp_size + lane);
  const int terms = tables.products - 1;
  GridWeights<float> weights{};
  if (atom != no_atom && limits.contain(grid.shape(atom))) {
    weights = GridWeights<float>::of(DeviceTeam<float, warp_size>{}.sums(silence, grid.shape(atom).as<float>()), false,
                                     terms == 1);
  }
  const int term = int(threadIdx.x);
  if (term >= terms) return;
  tables.weights[(std::size_t(blockIdx.x) * terms + term) * warp_size + lane] = term == 0   ? weights.cosine
                                                                                : term == 1 ? weights.cross
                                                                                            : weights.sine;
}

/// Writes A for one strip of one window. Each warp takes a row fragment and every so many steps.
template <class Real>
__global__ void fold_residuals(const __grid_constant__ Batch<Real> batch, ProductTables tables, int first_window,
                               uint4* parts, Finalists* finalists) {
  const int window = first_window + int(blockIdx.y);
  if (!batch.states[window].needs_search) return;
  if (blockIdx.x == 0 && threadIdx.x == 0) finalists[blockIdx.y].top = finalists[blockIdx.y].count = 0;
  const Real* samples = batch.residual(window, 0).re;
  const auto scale = float(filter_norm / std::sqrt(batch.states[window].residual_energy));
  const int lane = int(threadIdx.x) % warp_size;
  const int warp = int(threadIdx.x) / warp_size;
  const FoldedRow* strip = tables.rows + blockIdx.x * strip_rows;
  const FoldedRow rows[2] = {strip[warp % 2 * 16 + lane / 4], strip[warp % 2 * 16 + lane / 4 + 8]};
  const float falls[2] = {-0.5F / square(float(rows[0].width)), -0.5F / square(float(rows[1].width))};
  uint4* out = parts + (std::size_t(blockIdx.y) * tables.strips + blockIdx.x) * tables.strip_size() +
               warp % 2 * warp_size + lane;

  for (int step = warp / 2; step * step_length < strip->length; step += int(blockDim.x) / warp_size / 2) {
    unsigned evens[4], odds[4];
#pragma unroll
    for (int word = 0; word < 4; ++word) {
      Real even[2], odd[2];
      float envelope[2];
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const int u = step * step_length + word / 2 * 8 + lane % 4 * 2 + i;
        fold(samples, batch.settings.window, rows[word % 2].centre, u, even[i], odd[i]);
        envelope[i] = scale * exponential(falls[word % 2] * square(float(u)));
      }
      evens[word] = pack_halves(float(even[0]) * envelope[0], float(even[1]) * envelope[1]);
      odds[word] = pack_halves(float(odd[0]) * envelope[0], float(odd[1]) * envelope[1]);
    }
    out[step * 4 * warp_size] = {evens[0], evens[1], evens[2], evens[3]};
    out[(step * 4 + 2) * warp_size] = {odds[0], odds[1], odds[2], odds[3]};
  }
}

__device__ __forceinline__ void multiply_add(float (&sum)[4], uint4 a, unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

template <int products>
__device__ __forceinline__ void multiply_step(float (&sums)[2][8][4], const uint4* a, const uint4* b) {
#pragma unroll
  for (int pair = 0; pair < 8; ++pair) {
    const uint4 factor = b[pair / 2 * warp_size];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const uint4 part = a[((takes_odd_part(pair % products) ? 2 : 0) + half) * warp_size];
      multiply_add(sums[half][pair], part, pair % 2 == 0 ? factor.x : factor.z, pair % 2 == 0 ? factor.y : factor.w);
    }
  }
}

/// A warp multiplies one strip of one window by one panel. A block's warps share both through shared memory.
template <int products, int chunk, class Real>
__global__ void __launch_bounds__(filter_threads) filter_products(const WindowState<Real>* states, ProductTables tables,
                                                                  int count, const uint4* parts, Finalists* finalists) {
  constexpr int fragments = 8 / products;
  constexpr int staged_size = 2 * chunk * 2 * filter_threads;
  const int lane = int(threadIdx.x) % warp_size;
  const int warp = int(threadIdx.x) / warp_size;
  const int first_panel = int(blockIdx.x) * panels_per_block;
  const int panel = first_panel + warp % panels_per_block;
  const int group = warp / panels_per_block;
  const int window = int(blockIdx.y) * windows_per_block + group;
  const int strip = int(blockIdx.z);
  const int steps = int(groups_covering(tables.rows[strip * strip_rows].length, step_length));
  const bool searched = window < count && states[window].needs_search;
  if (!__syncthreads_or(searched)) return;

  // Each group of four warps fetches its own window's strip and one of the panels.
  static_assert(windows_per_block == panels_per_block && panels_per_block * warp_size == step_size);
  extern __shared__ uint4 staged[];
  const int place = int(threadIdx.x) % step_size;
  const uint4* strip_source = parts + (std::size_t(window) * tables.strips + strip) * tables.strip_size() + place;
  const uint4* panel_source = tables.factors + (first_panel + group) * tables.strip_size() + place;
  const bool has_panel = first_panel + group < tables.panels;
  const auto half_of = [&](int first_step) { return staged + first_step / chunk % 2 * (staged_size / 2); };
  const auto fetch = [&](int first_step) {
    uint4* to = half_of(first_step) + threadIdx.x;
#pragma unroll
    for (int i = 0; i < chunk; ++i, to += 2 * filter_threads) {
      const int step = first_step + i;
      if (step < steps && searched) __pipeline_memcpy_async(to, strip_source + step * step_size, sizeof(uint4));
      if (step < steps && has_panel)
        __pipeline_memcpy_async(to + filter_threads, panel_source + step * step_size, sizeof(uint4));
    }
    __pipeline_commit();
  };

  // What the epilogue needs is asked for now, so that it never waits on memory.
  constexpr int atoms = 16 * fragments;
  constexpr int panel_weights = atoms * (products - 1) * warp_size;
  const auto* weight_source = reinterpret_cast<const uint4*>(
      tables.weights + (std::size_t(strip) * tables.panels + first_panel) * panel_weights);
  for (int i = int(threadIdx.x); i < smaller(tables.panels - first_panel, int{panels_per_block}) * panel_weights / 4;
       i += filter_threads) {
    __pipeline_memcpy_async(staged + staged_size + i, weight_source + i, sizeof(uint4));
  }
  const bool working = searched && panel < tables.panels;
  const float earlier_top = working ? __uint_as_float(__ldcg(&finalists[window].top)) : 0;

  float sums[2][8][4] = {};
  fetch(0);
  for (int first_step = 0; first_step < steps; first_step += chunk) {
    __pipeline_wait_prior(0);
    __syncthreads();
    fetch(first_step + chunk);
    if (!working) continue;
    const uint4* a = half_of(first_step) + group * step_size + lane;
    const uint4* b = half_of(first_step) + filter_threads + (panel - first_panel) * step_size + lane;
#pragma unroll
    for (int i = 0; i < chunk; ++i) {
      if (first_step + i < steps) multiply_step<products>(sums, a + i * 2 * filter_threads, b + i * 2 * filter_threads);
    }
  }
  if (!working) return;

  const float* weights =
      reinterpret_cast<const float*>(staged + staged_size) + (panel - first_panel) * panel_weights + lane;
  float scores[atoms];
  float top = 0;
#pragma unroll
  for (int own = 0; own < atoms; ++own, weights += (products - 1) * warp_size) {
    const auto sum = [&](int product) {
      return sums[own / 8 / fragments][own / 8 % fragments * products + product][own / 2 % 4];
    };
    const float sign = own % 2 == 0 ? 1 : -1;
    const float re = sum(0) - sign * sum(1);
    if constexpr (products == 2) {
      scores[own] = square(weights[0] * re);
    } else {
      const GridWeights<float> weight{weights[0], weights[warp_size], weights[2 * warp_size]};
      scores[own] = weight.score({re, sum(2) + sign * sum(3)});
    }
    top = fmaxf(top, scores[own]);
  }

  // Positive floats order as their bits do.
  Finalists& list = finalists[window];
  const float warp_top = sqrtf(__uint_as_float(__reduce_max_sync(whole_warp, __float_as_uint(top))));
  if (lane == 0 && warp_top > earlier_top) atomicMax(&list.top, __float_as_uint(warp_top));
  const float floor = square(fmaxf(fmaxf(warp_top, earlier_top) - filter_margin, 0));
  if (!(top > floor)) return;
  unsigned long long chosen = 0;
#pragma unroll
  for (int own = 0; own < atoms; ++own) chosen |= (scores[own] > floor ? 1ULL : 0) << own;
  for (unsigned at = atomicAdd(&list.count, __popcll(chosen)); chosen != 0 && at < max_finalists;
       chosen &= chosen - 1) {
    // Each is listed under its lane's best score, which can only keep it in the running longer.
    list.listed[at++] =
        make_candidate(top, ((strip * tables.panels + panel) * atoms + __ffsll(chosen) - 1) * warp_size + lane);
  }
}

}  // namespace act::detail
