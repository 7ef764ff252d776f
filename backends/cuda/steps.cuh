// What the cuda back end queues for each step of the loop.
#pragma once

#include "backends/cuda/runtime.cuh"
#include "core/chirplet_dictionary.hpp"
#include "core/fit/window_fit.hpp"

namespace act::detail {

enum class Step : char { load, search, refine, subtract, finish };

/// Queues any step but the search on the first `count` windows.
void queue_fit(Step step, const Batch<float>& batch, const WindowInput* inputs, int count, cudaStream_t stream);
void queue_fit(Step step, const Batch<double>& batch, const WindowInput* inputs, int count, cudaStream_t stream);

/// A search's tables on one device, which all its lanes share.
template <class Real>
class DeviceSearch {
 public:
  virtual ~DeviceSearch() = default;

  /// With its blocks, if any, in device memory.
  [[nodiscard]] virtual Layout layout() const = 0;
  [[nodiscard]] virtual int cells() const { return 1; }
  [[nodiscard]] virtual std::size_t scratch_bytes(std::size_t /*count*/) const { return 0; }
  /// Fills the cells, which are clear, of those of the first `count` windows that need a search.
  virtual void queue(const Batch<Real>& batch, int count, std::byte* scratch, cudaStream_t stream) const = 0;
};

template <class Real>
std::shared_ptr<DeviceSearch<Real>> make_device_search(const AutomaticDictionary& dictionary);
template <class Real>
std::shared_ptr<DeviceSearch<Real>> make_device_search(const GridDictionary& dictionary);

}  // namespace act::detail
