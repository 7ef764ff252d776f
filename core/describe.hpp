#pragma once

#include "core/backend.hpp"

namespace act::detail {

/// The summary of a fitted window, in physical units. Throws Error if its samples were not finite.
template <class Real>
WindowSummary summarise_window(const WindowState<Real>& state, double rate);

/// Appends that summary and the window's atoms, with their standard errors.
template <class Real>
void describe_window(const Problem& problem, const WindowState<Real>& state, const Component<Real>* atoms,
                     Result& result);

}  // namespace act::detail
