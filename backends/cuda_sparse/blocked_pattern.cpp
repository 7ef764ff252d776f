#include "backends/cuda_sparse/blocked_pattern.hpp"

#include <algorithm>

namespace act::detail {

template <class Real>
BlockedPattern blocked_pattern(const CsrView<Real>& matrix, int height) {
  const CsrShape& shape = matrix.shape;
  const std::size_t atoms_per_group = height / shape.rows_per_atom;
  BlockedPattern pattern;
  std::vector<std::pair<std::int32_t, std::int32_t>> runs;
  for (std::size_t first = 0; first < shape.atoms; first += atoms_per_group) {
    runs.clear();
    for (std::size_t atom = first; atom < std::min(shape.atoms, first + atoms_per_group); ++atom) {
      const Entries entries = matrix.entries(atom);
      if (shape.runs) runs.emplace_back(matrix.columns[atom], entries.count);
      for (int i = 0; !shape.runs && i < entries.count; ++i) runs.emplace_back(matrix.columns[entries.first + i], 1);
    }
    std::sort(runs.begin(), runs.end());
    std::int32_t next = 0;
    for (const auto& [start, count] : runs) {
      for (next = std::max(next, start); next < start + count; ++next) pattern.columns.push_back(next);
    }
    pattern.offsets.push_back(pattern.columns.size());
  }
  return pattern;
}

template <class Real>
AtomSizes largest_sizes(const CsrView<Real>& matrix) {
  const int rows = matrix.shape.rows_per_atom;
  AtomSizes largest;
  for (std::size_t atom = 0; atom < matrix.shape.atoms; ++atom) {
    const Entries entries = matrix.entries(atom);
    double peak = 0, sum = 0, energy = 0;
    for (const double value : std::span(matrix.values + entries.first * rows, entries.count * rows)) {
      peak = std::max(peak, std::abs(value));
      sum += std::abs(value);
      energy += value * value;
    }
    largest = {std::max(largest.peak, static_cast<float>(peak)), std::max(largest.sum, static_cast<float>(sum)),
               std::max(largest.norm, static_cast<float>(std::sqrt(energy)))};
  }
  return largest;
}

template BlockedPattern blocked_pattern(const CsrView<float>&, int);
template BlockedPattern blocked_pattern(const CsrView<double>&, int);
template AtomSizes largest_sizes(const CsrView<float>&);
template AtomSizes largest_sizes(const CsrView<double>&);

}  // namespace act::detail
