#include <algorithm>
#include <sstream>

#include "data/readers/array.hpp"

namespace act::data {

// Plain tables of numbers.
std::unique_ptr<Reader> open_text(Input input, const ReadOptions& options) {
  input.make_seekable();
  std::string text = input.bytes_at(0, input.size());
  std::replace(text.begin(), text.end(), ',', ' ');
  std::istringstream lines(text);
  std::vector<double> all;
  std::uint64_t rows = 0;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    const std::size_t had = all.size();
    for (double value = 0; fields >> value;) all.push_back(value);
    rows += all.size() > had ? 1 : 0;
  }
  StoredArray array;
  array.set_shape({rows, rows > 0 ? all.size() / rows : 0}, options.layout);
  array.read = [all](const Slab& slab, std::span<double> values) {
    std::copy_n(&all[slab.row * slab.columns], values.size(), values.begin());
  };
  auto reader = open_array(array, Layout::columns, {});
  reader->description().format = "text";
  return reader;
}

}  // namespace act::data
