// Checked CUDA calls, and move-only owners for what they create.
#pragma once

#include <act/options.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#define ACT_CUDA_CHECK(call) ::act::detail::check_cuda(call, #call)

namespace act::detail {

/// Throws Error, with the call's text, unless the status is success.
void check_cuda(cudaError_t status, const char* call);

/// The GPUs that the options name, or the first.
std::vector<int> chosen_devices(const Options& options);

/// Names those GPUs. Throws Error saying why, if one cannot be used; a missing driver is such a reason.
std::string probe_devices(const Options& options);

/// Of the current device.
std::size_t free_device_memory();
int multiprocessor_count();

/// Makes a device current, and on leaving restores the caller's, if the process has started that one.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int previous_ = 0;
};

template <auto release>
struct Releaser {
  template <class Handle>
  void operator()(Handle handle) const {
    release(handle);
  }
};

template <class Handle, auto release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<release>>;

using CudaStream = Owned<cudaStream_t, cudaStreamDestroy>;

/// On the current device. It does not wait for the default stream.
CudaStream make_stream();

/// Waits for the stream without spinning, which leaves the core to the other lanes' work on the host.
void sleep_until_done(cudaStream_t stream);

enum class Memory { device, pinned };

/// An uninitialised array.
template <class T, Memory memory>
class CudaArray {
 public:
  CudaArray() = default;
  explicit CudaArray(std::size_t count) { reserve(count); }

  /// Makes room for `count` values. True if it had to move, which loses the contents.
  bool reserve(std::size_t count) {
    if (count <= size_) return false;
    data_.reset();
    size_ = 0;
    void* address = nullptr;
    if constexpr (memory == Memory::device) {
      ACT_CUDA_CHECK(cudaMalloc(&address, count * sizeof(T)));
    } else {
      ACT_CUDA_CHECK(cudaMallocHost(&address, count * sizeof(T)));
    }
    data_.reset(static_cast<T*>(address));
    size_ = count;
    return true;
  }

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  Owned<T*, memory == Memory::device ? &cudaFree : &cudaFreeHost> data_;
  std::size_t size_ = 0;
};

template <class T>
using DeviceArray = CudaArray<T, Memory::device>;
template <class T>
using PinnedArray = CudaArray<T, Memory::pinned>;

/// Queues a copy in any direction.
template <class T>
void copy_async(T* to, const T* from, std::size_t count, cudaStream_t stream) {
  ACT_CUDA_CHECK(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream));
}

/// Returns once the values are on the device, ready for any stream.
template <class T>
DeviceArray<T> upload(const std::vector<T>& values) {
  DeviceArray<T> array(values.size());
  if (values.empty()) return array;
  copy_async(array.data(), values.data(), values.size(), cudaStreamPerThread);
  ACT_CUDA_CHECK(cudaStreamSynchronize(cudaStreamPerThread));
  return array;
}

/// Lets the kernel have more dynamic shared memory than every card gives unasked.
template <class Kernel>
void allow_shared_memory(Kernel kernel, std::size_t bytes) {
  constexpr int most = 80 << 10;
  if (bytes > most / 2) ACT_CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
}

/// How many groups of `group` cover `count`.
__host__ __device__ constexpr unsigned groups_covering(std::size_t count, std::size_t group) {
  return static_cast<unsigned>((count + group - 1) / group);
}

}  // namespace act::detail
