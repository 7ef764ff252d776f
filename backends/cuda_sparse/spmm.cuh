// The first stage for many residuals, on tensor cores. The product is transposed, residuals times atoms, so that the
// atoms take the instruction's side of 8 and not that of 16: fewer rows share a vector, and fewer zeros are stored.
#pragma once

#include "backends/cuda_sparse/blocked_pattern.hpp"
#include "backends/cuda_sparse/tensor_operands.cuh"

namespace act::detail::sparse {

/// With fewer blocks than this a large GPU is not full, so the warps of a block share their chunks.
inline constexpr unsigned enough_blocks = 256;

/// A block takes one group.
template <class Format, class Real>
__global__ void fill_vectors(CsrView<Real> matrix, int height, const std::uint64_t* offsets, const unsigned* places,
                             Real scale, typename Format::Value* values) {
  const int rows = matrix.shape.rows_per_atom;
  const std::size_t row = std::size_t(blockIdx.x) * height + threadIdx.x % height;
  const Entries entries = row / rows < matrix.shape.atoms ? matrix.entries(row / rows) : Entries{0, 0};
  for (auto vector = offsets[blockIdx.x] + threadIdx.x / height; vector < offsets[blockIdx.x + 1];
       vector += blockDim.x / height) {
    const int wanted = places[vector] / pieces_per_column;
    int i = -1;
    if (matrix.shape.runs && entries.count > 0) i = wanted - matrix.columns[row / rows];
    for (int low = 0, high = matrix.shape.runs ? 0 : entries.count; low < high;) {
      const int middle = (low + high) / 2;
      const std::int32_t column = matrix.columns[entries.first + middle];
      if (column == wanted) i = middle;
      column < wanted ? low = middle + 1 : high = middle;
    }
    const Real value =
        i >= 0 && i < entries.count ? matrix.values[entries.first * rows + row % rows * entries.count + i] : 0;
    values[vector * height + threadIdx.x % height] = Format::round(float(value * scale));
  }
}

/// A block takes one residual.
template <class Real>
__global__ void find_peaks(const Real* residuals, int columns, float* peaks) {
  float peak = 0;
#pragma unroll 8
  for (int n = threadIdx.x; n < columns; n += blockDim.x) {
    peak = larger(peak, float(abs(residuals[std::size_t(blockIdx.x) * columns + n])));
  }
  peak = reduce_block(peak, 0.0F, Larger());
  if (threadIdx.x == 0) peaks[blockIdx.x] = larger(peak, 1e-30F);
}

/// A thread makes one piece, and a block 32 columns of line blockIdx.y.
template <class Format, class Real>
__global__ void make_lines(const Real* residuals, int columns, int count, const float* peaks, Piece* pieces) {
  const int column = blockIdx.x * 32 + threadIdx.x / 8;
  const int piece = threadIdx.x % 8;
  if (column >= columns) return;
  Piece made{};
#pragma unroll
  for (int i = 0; i < Format::per_piece; ++i) {
    constexpr int per_word = Format::per_piece / 4;
    const int residual = (blockIdx.y * 8 + piece) * Format::per_piece + i;
    if (residual >= count) continue;
    const float value =
        float(residuals[std::size_t(residual) * columns + column]) * __fdividef(narrow_peak, peaks[residual]);
    made.words[i / per_word] |= unsigned(Format::round(value)) << 16 * (i % per_word);
  }
  Piece* band = pieces + std::size_t(blockIdx.y / lines_per_band) * columns * pieces_per_column;
  band[(place_of(column) ^ piece) + blockIdx.y % lines_per_band * 8] = made;
}

/// A warp takes a chunk, or a share of one, and `lines` lines. Thread 4 g + t ends with rows 2 t and 2 t + 1, which are
/// both rows of an atom that has two, times the residuals of piece g.
template <class Format, int rows, int lines, bool keep_products, class Real>
__global__ void __launch_bounds__(32 * spmm_warps, 2) spmm(TensorOperands<Format> in, Scores<Real> out) {
  constexpr int held = lines * Format::per_piece;
  __shared__ float tops[8 * held][spmm_warps + 1];
  const unsigned warp = threadIdx.x / 32;
  const auto place_in_block = [](int i) {
    return (i / Format::per_piece * 8 + threadIdx.x % 32 / 4) * Format::per_piece + i % Format::per_piece;
  };

  float top[held] = {};
  GroupReader<Format, 8, lines> reader(in, chunk_atoms * rows);
  for (unsigned group = 0; group < reader.groups(); ++group) {
    float sums[held / 2][4] = {};
    reader.for_each_step(group, [&](const auto& step) {
#pragma unroll
      for (int i = 0; i < held; i += 2) {
        const auto& pieces = step.pieces[i / Format::per_piece];
        const int r = i % Format::per_piece;
        Format::multiply_add({Format::operand(pieces, r, 0), Format::operand(pieces, r + 1, 0),
                              Format::operand(pieces, r, 1), Format::operand(pieces, r + 1, 1)},
                             {Format::operand(step.values[0], 0), Format::operand(step.values[0], 1)}, sums[i / 2]);
      }
    });
#pragma unroll
    for (int i = 0; i < held; ++i) {
      const float a = sums[i / 2][i % 2 * 2];
      const float b = sums[i / 2][i % 2 * 2 + 1];
      top[i] = fmaxf(top[i], rows == 1 ? fmaxf(fabsf(a), fabsf(b)) : a * a + b * b);
      if constexpr (keep_products) {
        const int residual = blockIdx.y * 8 * held + place_in_block(i);
        const std::size_t row = std::size_t(reader.first_group() + group) * 8 + threadIdx.x % 4 * 2;
        if (residual >= in.count) continue;
        out.template store_product<rows>(residual, row, a * in.unscale(residual));
        out.template store_product<rows>(residual, row + 1, b * in.unscale(residual));
      }
    }
  }
#pragma unroll
  for (int i = 0; i < held; ++i) {
    const float best = reduce_lanes<4>(top[i], Larger());
    if (threadIdx.x % 4 == 0) tops[place_in_block(i)][warp] = rows == 1 ? best * best : best;
  }
  store_maxima(in, tops, out);
}

/// The blocked matrix on the current device.
template <class Format, class Real>
class TensorMatrix {
 public:
  static constexpr int per_line = 8 * Format::per_piece;

  /// `matrix` is the same one as CSR on the device. The pattern has that height.
  TensorMatrix(const CsrView<Real>& matrix, const BlockedPattern& pattern, int height, float peak, cudaStream_t stream)
      : shape_(matrix.shape),
        height_(height),
        peak_(peak),
        offsets_(upload(pattern.offsets)),
        places_(upload(places_of(pattern))),
        values_(pattern.columns.size() * height) {
    fill_vectors<Format><<<groups(), 256, 0, stream>>>(matrix, height, offsets_.data(), places_.data(),
                                                       Real(narrow_peak / peak), values_.data());
    ACT_CUDA_CHECK(cudaGetLastError());
  }

  [[nodiscard]] std::size_t vectors() const { return places_.size(); }

  /// Queues the scaling, rounding and transposing of the residuals.
  TensorOperands<Format> prepare(const Real* residuals, int count, cudaStream_t stream) {
    const unsigned lines = groups_covering(count, lines_per_band * per_line) * lines_per_band;
    peaks_.reserve(count);
    pieces_.reserve(std::size_t(lines) * shape_.columns * 8);
    find_peaks<<<count, 512, 0, stream>>>(residuals, shape_.columns, peaks_.data());
    make_lines<Format><<<dim3(groups_covering(shape_.columns, 32), lines), 256, 0, stream>>>(
        residuals, shape_.columns, count, peaks_.data(), pieces_.data());
    ACT_CUDA_CHECK(cudaGetLastError());
    return {offsets_.data(), places_.data(),
            values_.data(),  groups(),
            pieces_.data(),  pieces_per_column * shape_.columns,
            peaks_.data(),   count,
            peak_,           warps_per_chunk(count)};
  }

  [[nodiscard]] dim3 grid(int count, int lines) const {
    return {groups_covering(shape_.atoms * warps_per_chunk(count), chunk_atoms * spmm_warps),
            groups_covering(count, lines * per_line)};
  }

  /// For a height of 8.
  void queue(const Real* residuals, int count, const Scores<Real>& out, cudaStream_t stream) {
    const TensorOperands<Format> operands = prepare(residuals, count, stream);
    const int lines = out.products != nullptr || count <= per_line ? 1 : lines_per_band;
    with_rows_per_atom(shape_, [&](auto constant) {
      constexpr int rows = decltype(constant)::value;
      const auto kernel = out.products != nullptr ? spmm<Format, rows, 1, true, Real>
                          : lines == 1            ? spmm<Format, rows, 1, false, Real>
                                                  : spmm<Format, rows, lines_per_band, false, Real>;
      kernel<<<grid(count, lines), 32 * spmm_warps, 0, stream>>>(operands, out);
    });
  }

 private:
  static std::vector<unsigned> places_of(const BlockedPattern& pattern) {
    std::vector<unsigned> places(pattern.columns.begin(), pattern.columns.end());
    for (unsigned& place : places) place = place_of(place);
    return places;
  }

  [[nodiscard]] unsigned groups() const { return unsigned(offsets_.size() - 1); }

  [[nodiscard]] int warps_per_chunk(int count) const {
    const std::size_t warps =
        std::size_t(groups_covering(shape_.atoms, chunk_atoms)) * groups_covering(count, lines_per_band * per_line);
    int sharing = 1;
    while (sharing < smaller(spmm_warps, chunk_atoms / height_) && warps * sharing < enough_blocks * spmm_warps)
      sharing *= 2;
    return sharing;
  }

  CsrShape shape_;
  int height_;
  float peak_;
  DeviceArray<std::uint64_t> offsets_;
  DeviceArray<unsigned> places_;
  DeviceArray<typename Format::Value> values_;
  DeviceArray<float> peaks_;
  DeviceArray<Piece> pieces_;
};

}  // namespace act::detail::sparse
