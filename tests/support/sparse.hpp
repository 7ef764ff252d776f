// Seeded sparse matrices.
#pragma once

#include <act/sparse.hpp>

#include <random>

namespace act::test {

/// Normal values in columns drawn at random, so they are in no order and may repeat.
inline void add_random_row(SparseMatrix& matrix, std::size_t entries, std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  for (std::size_t i = 0; i < entries; ++i) {
    matrix.indices.push_back(static_cast<std::int64_t>(random() % matrix.columns));
    for (int part = matrix.complex ? 2 : 1; part > 0; --part) matrix.values.push_back(normal(random));
  }
  matrix.offsets.push_back(static_cast<std::int64_t>(matrix.indices.size()));
}

inline SparseMatrix random_matrix(std::size_t rows, std::size_t columns, std::size_t entries_a_row, bool complex,
                                  unsigned seed) {
  SparseMatrix matrix{columns, complex, {0}, {}, {}};
  std::mt19937_64 random(seed);
  for (std::size_t row = 0; row < rows; ++row) add_random_row(matrix, entries_a_row, random);
  return matrix;
}

}  // namespace act::test
