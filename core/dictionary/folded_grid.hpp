#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "core/dictionary/chirplet_dictionary.hpp"
#include "core/fit/folded_grid.hpp"

namespace act::detail {

/// The grid's centres, by how far their atoms lie after them. Those that reach furthest come first.
using CentresByOffset = std::map<double, std::vector<FoldedCentre>>;

/// Empty where the tables of a folded search would be large; each atom is then scored directly.
CentresByOffset centres_to_fold(const GridDictionary& dictionary);
/// The same for half precision, which would also lose a very narrow envelope between two samples.
CentresByOffset centres_to_filter(const GridDictionary& dictionary);

inline bool are_on_samples(const CentresByOffset& centres) { return centres.size() == 1 && centres.contains(0); }

/// Padded to a multiple. Unless `paired`, each chirp has its own column.
std::vector<FoldedColumn> fold_columns(const GridLayout& grid, bool paired, int multiple);

struct FoldedRow {
  int centre;
  Sides<int> lengths;  ///< how many u the envelope and the window leave; 0 for padding
  double width;
  std::uint32_t index;  ///< added to a column's, it gives the atom's
  int offset = 0;       ///< in FoldedGrid::offsets

  [[nodiscard]] int length() const { return std::max(lengths.after, lengths.before); }
};

struct FoldedGrid {
  /// If not, each chirp has its own column, and the sides of a centre take the place of E and O.
  bool paired;
  std::vector<FoldedRow> rows;  ///< by offset, then by their lengths
  std::vector<FoldedColumn> columns;
  int products;                 ///< 2 for zero phase, else 4
  int length;                   ///< of the longest row
  std::vector<double> offsets;  ///< of the atoms from their rows' centres
};

/// Pads each offset's rows, and the columns, to the given multiples. Empty where centres_to_fold is.
std::optional<FoldedGrid> fold_grid(const GridDictionary& dictionary, double widths_kept, int row_multiple,
                                    int column_multiple);

}  // namespace act::detail
