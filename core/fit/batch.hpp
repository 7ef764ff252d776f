#pragma once

#include "core/fit/joint_fit.hpp"
#include "core/fit/layout.hpp"

namespace act::detail {

/// A batch's arrays, in host or device memory, each with one stretch for every window.
template <class Real>
struct Batch {
  FitSettings<Real> settings;
  Layout layout;
  Real* residuals;         ///< residual_size() a window
  Component<Real>* atoms;  ///< settings.capacity() a window
  WindowState<Real>* states;
  Candidate* cells;  ///< cell_count a window
  int cell_count;
  JointWorkspace<Real>* workspaces;  ///< only with settings.fit_all_at_once

  /// A joint fit keeps a second copy of each plane.
  [[nodiscard]] ACT_HD int residual_size() const {
    return settings.planes() * settings.plane_stride() * (settings.fit_all_at_once ? 2 : 1);
  }

  [[nodiscard]] std::size_t bytes_per_window() const {
    return residual_size() * sizeof(Real) + settings.capacity() * sizeof(Component<Real>) + sizeof(WindowState<Real>) +
           cell_count * sizeof(Candidate) + (settings.fit_all_at_once ? sizeof(JointWorkspace<Real>) : 0);
  }

  [[nodiscard]] ACT_HD Residual<Real> residual_at(Real* planes, int length) const {
    return {planes, settings.complex ? planes + settings.plane_stride() : nullptr, length};
  }
  [[nodiscard]] ACT_HD Residual<Real> residual(int window, int length) const {
    return residual_at(residuals + std::size_t(window) * residual_size(), length);
  }

  [[nodiscard]] ACT_HD Candidate* cells_of(int window) const { return cells + std::size_t(window) * cell_count; }
  [[nodiscard]] ACT_HD Scan<Real> scan(int window) const {
    const WindowState<Real>& state = states[window];
    return {residual(window, settings.window),
            Strips::one(),
            state.needs_search,
            1,
            cells_of(window),
            nullptr,
            settings.chirped_sizes(state.searches),
            1,
            0,
            float(settings.kept_share)};
  }
  [[nodiscard]] ACT_HD Component<Real>* atoms_of(int window) const {
    return atoms + std::size_t(window) * settings.capacity();
  }
};

}  // namespace act::detail
