#include "core/dictionary/folded_grid.hpp"

#include <algorithm>

namespace act::detail {
namespace {

constexpr double max_table_values = 1 << 27;

/// The grid's chirps by magnitude, with the place of each sign on the axis.
std::vector<FoldedColumn> pair_chirps(const GridAxis& axis) {
  std::map<long long, FoldedColumn> by_magnitude;
  for (std::uint32_t i = 0; i < axis.count; ++i) {
    const double chirp = axis.at(i);
    const long long key = std::llround(std::min(std::abs(chirp) / axis.step * 1e6, 1e18));
    auto& column = by_magnitude.try_emplace(key, FoldedColumn{0, std::abs(chirp), {no_atom, no_atom}}).first->second;
    column.index[chirp < 0 ? 1 : 0] = i;
  }
  std::vector<FoldedColumn> columns;
  columns.reserve(by_magnitude.size());
  for (const auto& entry : by_magnitude) columns.push_back(entry.second);
  return columns;
}

}  // namespace

CentresByOffset centres_to_fold(const GridDictionary& dictionary) {
  const GridLayout grid = dictionary.layout().grid;
  const auto window = static_cast<int>(dictionary.window());
  CentresByOffset by_offset;
  for (std::uint32_t t = 0; t < grid.time.count; ++t) {
    const int sample = std::min(static_cast<int>(grid.time.at(t) + 1e-9), window - 1);
    const double offset = std::round((grid.time.at(t) - sample) * 1e9) / 1e9;
    by_offset[offset].push_back({sample, std::max(sample + 1, window - sample), grid.index(t, 0, 0, 0)});
  }
  const double rows = static_cast<double>(grid.time.count) * grid.log_width.count;
  const double columns = static_cast<double>(by_offset.size()) * grid.frequency.count * grid.chirp.count;
  if ((dictionary.is_complex() ? 4 : 2) * (rows + columns) * window > max_table_values) return {};
  for (auto& [offset, centres] : by_offset) std::ranges::stable_sort(centres, std::greater(), &FoldedCentre::reach);
  return by_offset;
}

CentresByOffset centres_to_filter(const GridDictionary& dictionary) {
  CentresByOffset centres = centres_to_fold(dictionary);
  if (!are_on_samples(centres) && std::exp(dictionary.layout().grid.log_width.first) < 0.5) centres.clear();
  return centres;
}

std::vector<FoldedColumn> fold_columns(const GridLayout& grid, bool paired, int multiple) {
  std::vector<FoldedColumn> chirps;
  if (paired) chirps = pair_chirps(grid.chirp);
  for (std::uint32_t c = 0; !paired && c < grid.chirp.count; ++c) chirps.push_back({0, grid.chirp.at(c), {c, no_atom}});
  std::vector<FoldedColumn> columns;
  for (std::uint32_t f = 0; f < grid.frequency.count; ++f) {
    for (FoldedColumn column : chirps) {
      column.frequency = grid.frequency.at(f);
      for (std::uint32_t& index : column.index) index = index == no_atom ? no_atom : grid.index(0, f, 0, index);
      columns.push_back(column);
    }
  }
  while (columns.size() % multiple != 0) columns.push_back({0, 0, {no_atom, no_atom}});
  return columns;
}

std::optional<FoldedGrid> fold_grid(const GridDictionary& dictionary, double widths_kept, int row_multiple,
                                    int column_multiple) {
  const CentresByOffset by_offset = centres_to_fold(dictionary);
  if (by_offset.empty()) return std::nullopt;
  const GridLayout grid = dictionary.layout().grid;
  const auto window = static_cast<int>(dictionary.window());
  const bool paired = are_on_samples(by_offset);
  FoldedGrid folded{paired, {}, fold_columns(grid, paired, column_multiple), 2 * int(dictionary.rows_per_atom()),
                    0,      {}};
  for (const auto& [offset, centres] : by_offset) {
    const auto first = std::ssize(folded.rows);
    const auto number = static_cast<int>(folded.offsets.size());
    folded.offsets.push_back(offset);
    for (const FoldedCentre& centre : centres) {
      for (std::uint32_t w = 0; w < grid.log_width.count; ++w) {
        const double width = std::exp(grid.log_width.at(w));
        const auto length = static_cast<int>(std::min<double>(widths_kept * width + 1 + offset, centre.reach));
        Sides<int> lengths{length, length};
        if (!paired) lengths = {std::min(length, window - centre.sample), std::min(length, centre.sample + 1)};
        folded.rows.push_back({centre.sample, lengths, width, centre.index + grid.index(0, 0, w, 0), number});
        folded.length = std::max(folded.length, length);
      }
    }
    std::ranges::stable_sort(folded.rows.begin() + first, folded.rows.end(), std::greater(), [](const FoldedRow& row) {
      return std::pair(row.lengths.after - row.lengths.before, row.length());
    });
    while (folded.rows.size() % row_multiple != 0) folded.rows.push_back({0, {}, 1, no_atom, number});
  }
  return folded;
}

}  // namespace act::detail
