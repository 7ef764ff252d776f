// Searches an explicit grid by the products of core/fit/folded_grid.hpp, with the argmax in their epilogue.
#pragma once

#include "backends/host/host_backend.hpp"
#include "core/dictionary/chirplet_dictionary.hpp"
#include "core/fit/folded_grid.hpp"

namespace act::detail {

inline constexpr int tile_rows = 8;
inline constexpr int tile_columns = 48;

/// The operands of one tile of rows and columns.
template <class Real>
struct GridTile {
  const Real* even;  ///< by u, then row
  const Real* odd;
  const Real* factors;  ///< by product, u, then column
  std::size_t product_stride;
  const Real* weights;  ///< by row, sign, term of GridWeights (one with two products, three with four), then column
  Sides<int> lengths;   ///< of the even and the odd part
  int products;
};

/// Writes the scores by row, sign, then column, and returns the highest.
float score_tile(const GridTile<float>& tile, float* scores);
double score_tile(const GridTile<double>& tile, double* scores);

template <class Real>
std::unique_ptr<HostSearch<Real>> make_grid_search(const GridDictionary& dictionary, int threads);

}  // namespace act::detail
