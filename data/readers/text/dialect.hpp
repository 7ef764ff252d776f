// Finds a table's delimiter and decimal mark.
#pragma once

#include <span>

#include "data/readers/text/cells.hpp"
#include "data/source.hpp"

namespace act::data {

/// Takes the dialect under which most of the first lines are numbers. Throws if two that differ fit equally well.
Dialect detect_dialect(std::span<const std::string> lines, const ReadOptions& options,
                       std::vector<std::string>& warnings);

}  // namespace act::data
