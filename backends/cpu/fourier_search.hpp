// Searches the automatic dictionary by Fourier transforms. Each vector lane runs a transform of its own (a chirp, or
// a frame), so there is no shuffling and one source serves every vector width.
#pragma once

#include <vector>

#include "backends/host/host_backend.hpp"
#include "core/dictionary/chirplet_dictionary.hpp"

namespace act::detail {

inline constexpr int max_lanes = 16;

/// Powers of exp(-2 pi i k / n), for a transform of n points.
struct Twiddles {
  Complex<float> once, twice, thrice;
};

/// What the transforms of one block share.
struct BlockTables {
  BlockTables(const Block& layout, const float* all_weights);

  /// Of the real part at the row's first sample.
  [[nodiscard]] std::size_t window_at(int row) const {
    return std::size_t{2} * block.size * (row - row % rows_together) + row % rows_together;
  }

  Block block;
  const float* weights;  ///< the block's own
  bool lanes_are_rows;   ///< when every chirp is tried
  int rows_together;
  std::vector<float> windows;  ///< envelope times chirp: by group of rows, sample, real or imaginary part, and row
  std::vector<std::pair<Complex<float>, Complex<float>>> plain_halves;  ///< the plainest row's, half a frame apart
  std::vector<Twiddles> twiddles;        ///< those of a transform of n points start at n / 4
  std::vector<int> output_of_slot;       ///< outputs lie in bit-reversed order
  std::vector<int> even_output_of_slot;  ///< of the bin or of its mirror image, whichever is even
};

/// Of the instruction set that scan_block uses.
int scan_lanes();

/// Floats of scratch memory that scan_block needs.
inline std::size_t scan_scratch_size(const Block& block) {
  return (block.size * std::size_t{6} + 2 * max_lanes) * max_lanes;
}

/// Raises each of the block's cells that are due to its best candidate, unless that is not wanted beside those in the
/// strip's first `settled` cells.
void scan_block(const BlockTables& tables, std::span<const Scan<float>> scans, int settled, float* scratch);

template <class Real>
std::unique_ptr<HostSearch<Real>> make_fourier_search(const AutomaticDictionary& dictionary);

}  // namespace act::detail
