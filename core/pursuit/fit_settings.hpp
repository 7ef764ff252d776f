// From the user's options to the fit's own units.
#pragma once

#include <act/options.hpp>

#include "core/fit/tuning.hpp"
#include "core/fit/view.hpp"

namespace act::detail {

/// The limits on frequency, width and chirp, in samples. The options are resolved.
Bounds<double> shape_limits(const Options& options);

/// The usual one where there is no descent.
tuning::DescentPace descent_pace(const Options& options);

template <class Real>
FitSettings<Real> fit_settings(const Options& options);

/// A batch with no arrays yet, for a search that is shown windows.
template <class Real>
ViewBatch<Real> view_settings(const Options& options, const ViewShape& shape);

}  // namespace act::detail
