// The layout that tensor cores multiply. Rows are taken `height` at a time, and each group keeps one vector of `height`
// values for every column in which any of its rows has an entry. A group's vectors are not padded to the depth of a
// tensor core's product: the kernel masks the last step.
#pragma once

#include "backends/sparse/csr.hpp"

namespace act::detail {

struct BlockedPattern {
  std::vector<std::uint64_t> offsets{0};  ///< each group's first vector, and the end
  std::vector<std::int32_t> columns;      ///< of each vector
};

template <class Real>
BlockedPattern blocked_pattern(const CsrView<Real>& matrix, int height);

/// What bounds the rounding error of a product: each is the largest over the atoms.
struct AtomSizes {
  float peak = 0;
  float sum = 0;   ///< of the entries' magnitudes
  float norm = 0;  ///< over all its rows
};

template <class Real>
AtomSizes largest_sizes(const CsrView<Real>& matrix);

}  // namespace act::detail
