#include <act/error.hpp>

#include <cuda.h>

#include "backends/cuda/runtime.cuh"
#include "core/pursuit/backend.hpp"

namespace act::detail {
namespace {

int device_count() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  int driver = 0;
  ACT_CUDA_CHECK(cudaDriverGetVersion(&driver));
  cudaGetLastError();  // an ordinary answer must not linger as an error
  throw Error(driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status));
}

/// The runtime has no way to ask this without starting the device.
bool has_context(int device) {
  static const auto get_state = [] {
    void* function = nullptr;
    ACT_CUDA_CHECK(cudaGetDriverEntryPointByVersion("cuDevicePrimaryCtxGetState", &function, 12000, cudaEnableDefault));
    return reinterpret_cast<decltype(&cuDevicePrimaryCtxGetState)>(function);
  }();
  unsigned flags = 0;
  int active = 0;
  return get_state(device, &flags, &active) == CUDA_SUCCESS && active != 0;
}

}  // namespace

void check_cuda(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw Error(std::string(call) + " failed: " + cudaGetErrorString(status));
}

std::vector<int> chosen_devices(const Options& options) {
  return options.devices.empty() ? std::vector<int>{0} : options.devices;
}

std::string probe_devices(const Options& options) {
  const int count = device_count();
  std::string names;
  for (const int device : chosen_devices(options)) {
    if (device >= count) {
      throw Error("there is no GPU " + std::to_string(device) + "; this machine has " + std::to_string(count));
    }
    cudaDeviceProp properties{};
    ACT_CUDA_CHECK(cudaGetDeviceProperties(&properties, device));
    if (properties.major < 8) throw Error(std::string(properties.name) + " is older than compute capability 8.0");
    names += (names.empty() ? "" : ", ") + std::string(properties.name);
  }
  return names;
}

std::size_t free_device_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  ACT_CUDA_CHECK(cudaMemGetInfo(&free, &total));
  return free;
}

int multiprocessor_count() {
  int device = 0;
  int count = 0;
  ACT_CUDA_CHECK(cudaGetDevice(&device));
  ACT_CUDA_CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device));
  return count;
}

DeviceScope::DeviceScope(int device) {
  ACT_CUDA_CHECK(cudaGetDevice(&previous_));
  if (previous_ != device && !has_context(previous_)) previous_ = device;
  ACT_CUDA_CHECK(cudaSetDevice(device));
}

DeviceScope::~DeviceScope() { cudaSetDevice(previous_); }

void copy_to_host(const SignalView& samples, void* to) {
  const DeviceScope scope(samples.device);
  ACT_CUDA_CHECK(cudaMemcpy(to, samples.data, samples.size * samples.bytes_per_sample(), cudaMemcpyDeviceToHost));
}

void sleep_until_done(cudaStream_t stream) {
  cudaEvent_t made = nullptr;
  ACT_CUDA_CHECK(cudaEventCreateWithFlags(&made, cudaEventBlockingSync | cudaEventDisableTiming));
  const Owned<cudaEvent_t, cudaEventDestroy> event(made);
  ACT_CUDA_CHECK(cudaEventRecord(made, stream));
  ACT_CUDA_CHECK(cudaEventSynchronize(made));
}

CudaStream make_stream() {
  cudaStream_t stream = nullptr;
  ACT_CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return CudaStream(stream);
}

}  // namespace act::detail
