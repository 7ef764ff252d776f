// A result in memory, behind the same reader and writer as a result in a file.
#pragma once

#include "data/results/result_file.hpp"

#include <span>

namespace act::python {

struct HeldResult {
  data::ResultInfo info;
  Result rows;
};

std::unique_ptr<data::ResultWriter> writer_into(HeldResult& held);

/// `chosen` has an element for each atom, or is empty to take them all.
std::unique_ptr<data::ResultReader> reader_of(const HeldResult& held, std::span<const bool> chosen = {});

/// One result with the channels of them all, its rows in the order that `act` writes: by start, then by channel.
HeldResult join_channels(std::vector<HeldResult> parts);

}  // namespace act::python
