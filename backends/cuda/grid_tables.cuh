// The operands of core/fit/folded_grid.hpp's products, in half precision, and the kernels that fill them.
//
// A tile is 16 rows, each a centre of one window. A panel is as many columns as fill eight fragments with their
// products. A step is 16 terms of the sums. The envelopes stay apart from the residual, so that all widths share it.
//
// Operands lie in memory in the order in which mma.sync.m16n8k16 wants them in registers, so a warp needs only
// coalesced loads. With g = lane / 4 and t = lane % 4, a lane holds
//
//     A: rows g and g + 8, at terms 2t, 2t + 1, 2t + 8, 2t + 9       B: column g, at the same terms
//     the result: rows g and g + 8, at columns 2t and 2t + 1
#pragma once

#include <cuda_fp16.h>

#include "backends/cuda/steps.cuh"
#include "backends/cuda/team.cuh"
#include "core/fit/folded_grid.hpp"

namespace act::detail {

inline constexpr int tile_rows = 16;
inline constexpr int step_length = 16;
inline constexpr int most_steps_ahead = 3;    // loads run this far past the operands' ends
inline constexpr int widths_together = 4;     // the most that share a warp's loads
inline constexpr double filter_widths = 3.5;  // the envelope's tail beyond holds 9e-4 of its norm
inline constexpr float filter_norm = 256;     // residuals are scaled to it, which keeps them in half's normal range
/// Twice the filter's error: 2e-3 of the norm from four roundings, and 1e-3 from the envelope's tail.
inline constexpr float filter_margin = 6e-3F * filter_norm;
inline constexpr unsigned max_finalists = 16384;

struct Finalists {
  unsigned top;  ///< the bits of the best root score so far; infinite for a window that needs no search
  unsigned count;
  Candidate listed[max_finalists];  ///< by their place among the weights, which ProductTables::atom decodes
};

/// The least score that may belong to the best atom, given the root of the filter's best.
__device__ __forceinline__ float least_finalist(float root) { return square(fmaxf(root - filter_margin, 0)); }

struct TileRow {
  int centre;  ///< in ProductTables::centres
  int window;
  bool is_padding;  ///< then it repeats the last row
};

struct ProductTables {
  GridLayout grid;
  const double* offsets;
  const FoldedCentre* centres;  ///< by offset
  const FoldedColumn* columns;
  const int* lengths;  ///< how many u each width's envelope leaves
  uint4* factors;      ///< by offset, panel, step, two of the eight (column fragment, product) pairs, lane
  uint2* envelopes;    ///< by offset, step, t, width
  float4* weights;     ///< by centre, width, two columns, term; in each, by column and sign
  int offset_count;
  int centre_count;  ///< of each offset, padded
  int widths;        ///< padded
  int panels;
  int products;
  int planes;
  int sides;  ///< 2 where centres lie between samples: then nothing is folded, and steps take each side in turn
  int steps;

  [[nodiscard]] __host__ __device__ int panel_columns() const { return 64 / products; }
  [[nodiscard]] __host__ __device__ int column_count() const { return panels * panel_columns(); }
  [[nodiscard]] __host__ __device__ std::size_t places() const {
    return std::size_t(2) * offset_count * centre_count * widths * column_count();
  }
  [[nodiscard]] __host__ __device__ int steps_over(int length) const {
    return planes * sides * ((length + step_length - 1) / step_length);
  }
  [[nodiscard]] __host__ __device__ int tiles_an_offset(int windows) const {
    return (centre_count * windows + tile_rows - 1) / tile_rows;
  }

  /// Windows run fastest, so in a batch a tile's rows have one length and the same weights.
  [[nodiscard]] __device__ TileRow row(int tile, int row, int windows) const {
    const int each = tiles_an_offset(windows);
    const int wanted = tile % each * tile_rows + row;
    const int number = smaller(wanted, centre_count * windows - 1);
    return {tile / each * centre_count + number / windows, number % windows, number != wanted};
  }

  [[nodiscard]] __device__ bool is_imaginary(int step) const { return step / sides % planes == 1; }
  /// How many samples after the centre a lane's term number `own` of 4 lies.
  [[nodiscard]] __device__ int after_centre(int step, int lane, int own) const {
    const int u = step / (planes * sides) * step_length + lane % 4 * 2 + own / 2 * 8 + own % 2;
    return step % sides == 0 ? u : -1 - u;
  }

  [[nodiscard]] __device__ std::uint32_t atom(std::uint32_t place) const {
    const std::uint32_t row = place / 2 / column_count();
    const std::uint32_t in_centre = centres[row / widths].index;
    const std::uint32_t in_column = columns[place / 2 % column_count()].index[place % 2];
    const bool exists = in_centre != no_atom && in_column != no_atom && row % widths < grid.log_width.count;
    return exists ? in_centre + grid.index(0, 0, row % widths, 0) + in_column : no_atom;
  }
};

/// A lane's four terms.
template <class Term>
__device__ __forceinline__ uint2 pack_halves(Term term) {
  const __half2 pairs[2] = {__floats2half2_rn(float(term(0)), float(term(1))),
                            __floats2half2_rn(float(term(2)), float(term(3)))};
  return {reinterpret_cast<const unsigned&>(pairs[0]), reinterpret_cast<const unsigned&>(pairs[1])};
}

/// A block for each offset, panel and step, and a warp for each two pairs.
static __global__ void fill_factors(ProductTables tables) {
  const int lane = int(threadIdx.x) % warp_size;
  const int step = int(blockIdx.x) % tables.steps;
  const int panel = int(blockIdx.x) / tables.steps % tables.panels;
  const double offset = tables.offsets[blockIdx.x / tables.steps / tables.panels];
  const auto fragment = [&](int pair) {
    const FoldedColumn column = tables.columns[panel * tables.panel_columns() + pair / tables.products * 8 + lane / 4];
    return pack_halves([&](int own) {
      const double u = tables.after_centre(step, lane, own) - offset;
      return column.factor(pair % tables.products, u, tables.is_imaginary(step));
    });
  };
  const int pair = int(threadIdx.x) / warp_size * 2;
  const uint2 first = fragment(pair), second = fragment(pair + 1);
  tables.factors[std::size_t(blockIdx.x) * blockDim.x + threadIdx.x] = {first.x, first.y, second.x, second.y};
}

/// A block for each offset and step, and a warp for each t.
static __global__ void fill_envelopes(ProductTables tables) {
  const int t = int(threadIdx.x) / warp_size;
  const double offset = tables.offsets[blockIdx.x / tables.steps];
  for (int width = int(threadIdx.x) % warp_size; width < tables.widths; width += warp_size) {
    tables.envelopes[(std::size_t(blockIdx.x) * 4 + t) * tables.widths + width] = pack_halves([&](int own) {
      const double u = tables.after_centre(int(blockIdx.x) % tables.steps, t, own) - offset;
      return bell(square(u / std::exp(tables.grid.log_width.at(width))));
    });
  }
}

/// A block for each float4 of a term, and a warp for each of its atoms. `silence` is a real window of zeros.
static __global__ void fill_weights(ProductTables tables, Bounds<double> limits, Residual<float> silence) {
  const int own = int(threadIdx.x) / warp_size;
  const std::uint32_t atom = tables.atom(blockIdx.x * 4 + own);
  const int terms = tables.products - 1;
  GridWeights<float> weights{};
  if (atom != no_atom && limits.contain(tables.grid.shape(atom))) {
    const Sums<float> sums = DeviceTeam<float, warp_size>{}.plain_sums(silence, tables.grid.shape(atom).as<float>());
    weights = GridWeights<float>::of(sums, tables.planes == 2, terms == 1);
  }
  const int term = int(threadIdx.x) % warp_size;
  if (term >= terms) return;
  auto* four = reinterpret_cast<float*>(tables.weights + std::size_t(blockIdx.x) * terms + term);
  four[own] = term == 0 ? weights.cosine : term == 1 ? weights.cross : weights.sine;
}

/// Writes A without its envelope: by tile, step, even or odd part, and lane. Each warp takes every so many steps.
template <class Real>
__global__ void fold_residuals(const __grid_constant__ Batch<Real> batch, const __grid_constant__ ProductTables tables,
                               int first_window, int windows, uint4* parts, Finalists* finalists) {
  const int tile = int(blockIdx.x);
  const int lane = int(threadIdx.x) % warp_size;
  const int warps = int(blockDim.x) / warp_size;
  const int length = batch.settings.window;
  const int steps = smaller(tables.steps_over(tables.centres[tables.row(tile, 0, windows).centre].reach), tables.steps);
  follow_earlier_kernel();
  Residual<Real> residuals[2];
  int centres[2];
  Real scales[2];
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const TileRow row = tables.row(tile, lane / 4 + 8 * half, windows);
    const WindowState<Real>& state = batch.states[first_window + row.window];
    residuals[half] = batch.residual(first_window + row.window, length);
    centres[half] = tables.centres[row.centre].sample;
    scales[half] = state.needs_search ? filter_norm / std::sqrt(state.residual_energy) : 0;
    if (row.centre != 0) continue;
    finalists[row.window].top = __float_as_uint(state.needs_search ? 0 : INFINITY);
    finalists[row.window].count = 0;
  }

  for (int step = int(blockIdx.y) * warps + int(threadIdx.x) / warp_size; step < steps; step += gridDim.y * warps) {
    const bool imaginary = tables.is_imaginary(step);
    uint2 evens[2], odds[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const Real* samples = imaginary ? residuals[half].im : residuals[half].re;
      Real even[4], odd[4];
#pragma unroll
      for (int own = 0; own < 4; ++own) {
        const int u = tables.after_centre(step, lane, own);
        if (tables.sides == 1) {
          const auto [after, before] = sides_at(samples, length, centres[half], u);
          even[own] = after + before;
          odd[own] = after - before;
        } else {
          even[own] = odd[own] = unsigned(centres[half] + u) < unsigned(length) ? samples[centres[half] + u] : 0;
        }
      }
      evens[half] = pack_halves([&](int own) { return even[own] * scales[half]; });
      odds[half] = pack_halves([&](int own) { return odd[own] * scales[half]; });
    }
    // In the imaginary plane the two parts change places.
    uint4* out = parts + (std::size_t(tile) * tables.steps + step) * 2 * warp_size + lane;
    out[imaginary ? warp_size : 0] = {evens[0].x, evens[1].x, evens[0].y, evens[1].y};
    out[imaginary ? 0 : warp_size] = {odds[0].x, odds[1].x, odds[0].y, odds[1].y};
  }
}

}  // namespace act::detail
