// The fit's steps as kernels: a block for each window, running the same code as the CPU.
#pragma once

#include "backends/cuda/steps.cuh"
#include "backends/cuda/team.cuh"
#include "core/fit/window_fit.hpp"

namespace act::detail {

/// Shared memory is the cache's, so larger windows stay where they are.
inline constexpr std::size_t most_held_bytes = 6 << 10;

template <class Real>
__global__ void __launch_bounds__(most_team_threads<Real>, 1)
    load_windows(const __grid_constant__ Batch<Real> batch, Passage<Real> passage) {
  using Team = DeviceTeam<Real, 0>;
  follow_earlier_kernel();
  const int window = int(blockIdx.x);
  const std::size_t first = std::size_t(window) * passage.record_size;
  uint4* const record = passage.records + first;
  constexpr int together = 4;  // each trip to the host takes over a microsecond
  for (int word = Team::rank(); passage.staged != nullptr && word < passage.record_size;
       word += together * Team::size()) {
    uint4 words[together];
#pragma unroll
    for (int k = 0; k < together; ++k)
      words[k] =
          word + k * Team::size() < passage.record_size ? passage.staged[first + word + k * Team::size()] : uint4{};
#pragma unroll
    for (int k = 0; k < together; ++k) {
      if (word + k * Team::size() < passage.record_size) record[word + k * Team::size()] = words[k];
    }
  }
  __syncthreads();
  WindowFit<Real, Team>::load({}, batch, window, WindowInput(*reinterpret_cast<WindowInput*>(record)));
  if (passage.states != nullptr) Team::copy(passage.states[window], batch.states[window]);
}

/// With `held`, the window's residual and atoms are in shared memory meanwhile. A team that is `alone` on its
/// multiprocessor may have twice the registers, which lets more of its instructions overlap.
template <class Real, int threads, bool alone = false>
__global__ void __launch_bounds__(most_threads<Real, threads>, alone ? 1 : teams_at_once<Real, threads>)
    fit_step(const __grid_constant__ Batch<Real> launched, Step step, bool held, Passage<Real> passage) {
  using Team = DeviceTeam<Real, threads>;
  const int window = int(blockIdx.x);
  follow_earlier_kernel();
  if (step == Step::advance && !launched.states[window].active && passage.states == nullptr) return;
  __shared__ WindowState<Real> state;
  const int samples = launched.residual_size();
  const int atoms = launched.settings.capacity();
  Real* const stored = launched.residuals + std::size_t(window) * samples;
  Real* const residual =
      held ? reinterpret_cast<Real*>(shared_exchange() + team_bytes(launched.settings, blockDim.x) / sizeof(double))
           : stored;
  auto* const list = held ? reinterpret_cast<Component<Real>*>(residual + samples) : launched.atoms_of(window);
  Team::copy(state, launched.states[window]);
  Team::copy(*residual, *stored, held ? samples : 0);
  Team::copy(*list, *launched.atoms_of(window), held ? atoms : 0);
  __syncthreads();
  WindowFit<Real, Team> fit({}, launched, window, state, residual, list);
  step == Step::advance ? fit.advance() : fit.finish();
  __syncthreads();
  Team::copy(launched.states[window], state);
  if (passage.states != nullptr) Team::copy(passage.states[window], state);
  if (step == Step::finish) return Team::copy(passage.atoms[std::size_t(window) * atoms], *list, state.atoms);
  Team::copy(*stored, *residual, held ? samples : 0);
  Team::copy(*launched.atoms_of(window), *list, held ? atoms : 0);
}

template <class Real>
void launch_fit_step(Step step, const Batch<Real>& batch, const Passage<Real>& passage, int count,
                     cudaStream_t stream) {
  const int threads = window_threads(batch.settings);
  const std::size_t own = batch.residual_size() * sizeof(Real) + batch.settings.capacity() * sizeof(Component<Real>);
  const bool held = own <= most_held_bytes;
  if (step == Step::load) {
    launch(load_windows<Real>, {unsigned(count), threads, threads * sizeof(double), stream, count <= few_windows},
           batch, passage);
  } else {
    auto kernel = fit_step<Real, 0>;
    if constexpr (sizeof(Real) == 4) {
      if (threads == 64) kernel = fit_step<Real, 64>;
      if (threads == 128) kernel = count <= few_windows ? fit_step<Real, 128, true> : fit_step<Real, 128>;
    }
    const std::size_t bytes = team_bytes(batch.settings, threads) + (held ? own : 0);
    allow_shared_memory(kernel, bytes);
    launch(kernel, {unsigned(count), threads, bytes, stream, count <= few_windows}, batch, step, held, passage);
  }
}

}  // namespace act::detail
