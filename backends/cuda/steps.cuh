// What the cuda back end queues for each step of the loop.
#pragma once

#include <algorithm>
#include <bit>

#include "backends/cuda/joint_steps.cuh"
#include "backends/cuda/launch.cuh"
#include "core/dictionary/chirplet_dictionary.hpp"
#include "core/fit/view.hpp"
#include "core/pursuit/backend.hpp"

namespace act::detail {

// The threads that share a residual fix the order of every sum, so their number must not depend on the batch. Every
// warp repeats the decisions between the loops over samples, so short residuals are better off with few.

template <class Real>
int window_threads(const FitSettings<Real>& settings) {
  if (settings.fit_all_at_once) return joint_threads;
  // Two warps are a sixth slower for one window, and faster in a batch: by most where the search costs least.
  return settings.refit_passes == 1 && settings.window <= 1024 ? 64 : 128;
}

template <class Real>
int view_threads(const ViewBatch<Real>& batch) {
  if (batch.members() > 0) return std::clamp<int>(std::bit_ceil(8U * batch.members()), 64, 256);
  if (batch.settings.fit_all_at_once) return joint_threads;
  return batch.shape.longest <= 3000 ? 32 : 128;
}

enum class Step : char { load, search, advance, finish };

/// How a batch gets to the device and back. The steps reach into pinned memory themselves, since handing a small copy
/// to another kernel or a copy engine takes longer than the copy.
template <class Real>
struct Passage {
  static constexpr std::size_t head_bytes = 32;
  static_assert(sizeof(WindowInput) <= head_bytes);

  uint4* records;       ///< each window's WindowInput, and after the head its samples
  const uint4* staged;  ///< the same in pinned memory; null if they have been copied already
  int record_size;
  WindowState<Real>* states;  ///< pinned; null if the host does not look at this step's
  Component<Real>* atoms;     ///< pinned; filled by Step::finish
};

/// Queues any step but the search on the first `count` windows.
void queue_fit(Step step, const Batch<float>& batch, const Passage<float>& passage, int count, cudaStream_t stream);
void queue_fit(Step step, const Batch<double>& batch, const Passage<double>& passage, int count, cudaStream_t stream);

enum class ViewStep : char { open, advance, close };

void queue_views(ViewStep step, const ViewBatch<float>& batch, int count, cudaStream_t stream);
void queue_views(ViewStep step, const ViewBatch<double>& batch, int count, cudaStream_t stream);

/// A search of the automatic dictionary laid over whole views, on one device.
template <class Real>
class DeviceViewSearch {
 public:
  virtual ~DeviceViewSearch() = default;

  [[nodiscard]] virtual ScanTables tables() const = 0;
  /// Fills the cells of the strips that are due, in the first `count` slots.
  virtual void queue(const ViewBatch<Real>& batch, int count, cudaStream_t stream) const = 0;
};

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
  /// Null if it can only be shown windows. It is built at the first call.
  [[nodiscard]] virtual const DeviceViewSearch<Real>* of_views(const Problem& /*problem*/) { return nullptr; }
};

template <class Real>
std::shared_ptr<DeviceSearch<Real>> make_device_search(const AutomaticDictionary& dictionary);
template <class Real>
std::shared_ptr<DeviceSearch<Real>> make_device_search(const GridDictionary& dictionary);

/// `windows` is the batch that the user asked for, or 0. `room` is in bytes.
template <class Real>
std::unique_ptr<ViewBackend> make_device_views(const Problem& problem, int device, DeviceSearch<Real>& search,
                                               std::size_t windows, std::size_t room);

}  // namespace act::detail
