#pragma once

#include <act/dictionary.hpp>

#include <algorithm>
#include <vector>

#include "core/thread_pool.hpp"

namespace act::detail {

inline std::size_t values_per_atom(const Dictionary& dictionary) {
  return dictionary.rows_per_atom() * dictionary.row_length();
}

/// Writes the rows of `count` atoms from `first` on, one after another.
template <class Real>
void render_dense_rows(const Dictionary& dictionary, std::size_t first, std::size_t count, Real* out,
                       ThreadPool& pool) {
  constexpr std::size_t atoms_per_task = 256;
  const std::size_t stride = values_per_atom(dictionary);
  pool.for_each((count + atoms_per_task - 1) / atoms_per_task, [&](std::size_t task, int) {
    std::vector<double> rows(stride);
    for (std::size_t i = task * atoms_per_task; i < std::min(count, (task + 1) * atoms_per_task); ++i) {
      dictionary.render(first + i, rows);
      // Values this small add nothing, and their products would be subnormal, which is slow.
      std::transform(rows.begin(), rows.end(), out + i * stride,
                     [](double value) { return static_cast<Real>(value * value < 1e-36 ? 0 : value); });
    }
  });
}

}  // namespace act::detail
