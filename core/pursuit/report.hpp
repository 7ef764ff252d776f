// From the fit's own units to a result's.
#pragma once

#include "core/pursuit/backend.hpp"

namespace act::detail {

/// The summary of a window that was fitted alone. Throws Error if its samples were not finite.
template <class Real>
WindowSummary summarise_window(const WindowState<Real>& state, const Options& options);

/// Of such windows and their atoms, which are `stride` apart. It keeps copies of both.
template <class Real>
Report report_of(const Problem& problem, std::span<const WindowState<Real>> states, const Component<Real>* atoms,
                 std::size_t stride, const Timing& timing = {});

/// Moves such windows and their atoms to where the tasks lie.
void place_windows(const Options& options, std::span<const WindowTask> tasks, Result& result);

/// Of windows or channels.
void add_energies(auto& sum, const auto& part) {
  sum.signal_energy += part.signal_energy;
  sum.residual_energy += part.residual_energy;
  sum.band_signal_energy += part.band_signal_energy;
  sum.band_residual_energy += part.band_residual_energy;
}

void append(Result& result, const Result& more);

/// Appends the rows of a view and their atoms.
void report_view(const Problem& problem, const ViewTask& task, const Fitted& fitted, Result& result);

}  // namespace act::detail
