// From the user's options to the fit's own units.
#pragma once

#include <act/options.hpp>

#include "core/fit/model.hpp"

namespace act::detail {

/// The limits on frequency, width and chirp, in samples. The options are resolved.
Bounds<double> shape_limits(const Options& options);

template <class Real>
FitSettings<Real> fit_settings(const Options& options);

}  // namespace act::detail
