#pragma once

#include "backends/host/kernels.hpp"

namespace act::detail {

/// What climb in core/fit/bfgs.hpp does, by LBFGS++: the dense back ends' refinement, and the judge of ours.
template <class Real>
Climbed<Real> lbfgspp_climb(const HostTeam<Real>& team, const Residual<Real>& residual,
                            const ClimbRequest<Real>& request);

}  // namespace act::detail
