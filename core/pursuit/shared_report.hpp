#pragma once

#include "core/pursuit/backend.hpp"

namespace act::detail {

/// The views' rows and their atoms, in order, in parts that the pool's threads work out.
std::vector<Result> report_fits(const Problem& problem, std::span<const ViewTask> tasks,
                                const std::function<const Fitted&(std::size_t)>& fit_of);

}  // namespace act::detail
