// The pursuit's steps as kernels: a block for each view, running the same code as the CPU.
#pragma once

#include "backends/cuda/steps.cuh"
#include "backends/cuda/team.cuh"
#include "core/fit/view_fit.hpp"

namespace act::detail {

/// The fit is mostly a chain of small decisions, so all that they read is kept in shared memory. Each warp is at
/// another place in the code, so the limit is the cache of instructions: teams of a known size need less of it.
/// In a long view, half as many teams with twice the registers and samples under way are faster.
template <class Real, int threads, bool is_long = false>
__global__ void __launch_bounds__(most_threads<Real, threads>, teams_at_once<Real, threads> / (is_long ? 2 : 1))
    view_step(const __grid_constant__ ViewBatch<Real> batch, ViewStep step) {
  using Fit = ViewFit<Real, DeviceTeam<Real, threads, is_long ? 4 : 2>>;
  if (step == ViewStep::advance && batch.active[blockIdx.x] == 0) return;
  __shared__ Uninitialised<Fit> fit;
  new (&fit.value) Fit({}, batch, int(blockIdx.x), step != ViewStep::open);
  if (step == ViewStep::open) fit.value.open();
  if (step == ViewStep::advance) fit.value.advance();
  if (step == ViewStep::close) fit.value.close();
  fit.value.store();
}

template <class Real>
void launch_view_step(ViewStep step, const ViewBatch<Real>& batch, int count, cudaStream_t stream) {
  const int threads = view_threads(batch);
  const bool is_long = batch.members() == 0 && threads == 128;
  auto kernel = view_step<Real, 0>;
  if constexpr (sizeof(Real) == 4) {
    if (batch.members() == 0 && threads == 32) kernel = view_step<Real, 32>;
    if (is_long) kernel = view_step<Real, 128, true>;
  }
  const std::size_t bytes = team_bytes(batch.settings, threads);
  allow_shared_memory(kernel, bytes);
  // Its lane waits for the slowest view, and the other lanes' searches fill the room that is left.
  launch(kernel, {unsigned(count), threads, bytes, stream, false, is_long}, batch, step);
}

}  // namespace act::detail
