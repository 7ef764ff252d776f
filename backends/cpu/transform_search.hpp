// Searches the automatic dictionary by Fourier transforms. Each vector lane runs a transform of its own (a chirp, or
// a shift), so there is no shuffling and one source serves every vector width.
#pragma once

#include <vector>

#include "backends/host/host_backend.hpp"
#include "core/chirplet_dictionary.hpp"

namespace act::detail {

inline constexpr int max_lanes = 16;

/// What the transforms of one block share.
struct BlockTables {
  BlockTables(const Block& layout, const float* all_weights);

  Block block;
  const float* weights;
  bool lanes_are_rows;
  int row_stride;
  std::vector<float> window_re;  ///< envelope times chirp, by sample then row
  std::vector<float> window_im;
  std::vector<Complex<float>> twiddles;  ///< exp(-2 pi i k / size)
  std::vector<int> output_of_slot;       ///< outputs lie in bit-reversed order
};

/// Floats of scratch memory that scan_block needs.
inline std::size_t scan_scratch_size(const Block& block) { return (block.size * std::size_t{3} + 1) * max_lanes; }

/// Raises each of the block's cells to its best candidate. `im` is null for a real signal.
void scan_block(const BlockTables& tables, const float* re, const float* im, int length, float* scratch,
                Candidate* cells);

template <class Real>
std::unique_ptr<HostSearch<Real>> make_transform_search(const AutomaticDictionary& dictionary);

}  // namespace act::detail
