#pragma once

#include "data/source.hpp"

#include <act/signal.hpp>

namespace act::python {

/// Borrowed channels of equal length, one after another in memory.
struct Rows {
  SignalView samples;  ///< all of them
  std::vector<std::string> names;
  std::vector<std::string> units;
  double rate = 0;

  [[nodiscard]] std::size_t count() const { return names.size(); }
  [[nodiscard]] std::size_t length() const { return samples.size / count(); }
  [[nodiscard]] Rows part(std::size_t first, std::size_t rows) const;
  /// As a file of these channels would be described.
  [[nodiscard]] data::SourceInfo describe() const;
};

/// Reads rows in host memory as if they were a file.
std::unique_ptr<data::Source> open_rows(const Rows& rows);

}  // namespace act::python
