// Launches for kernels that should not wait their turn. With a few windows, starting one takes as long as running it.
#pragma once

#include "backends/cuda/runtime.cuh"

namespace act::detail {

/// Up to this many windows are replayed as a graph, and their kernels start early.
inline constexpr int few_windows = 16;

struct Launch {
  dim3 blocks;
  int threads;
  std::size_t shared_bytes;
  cudaStream_t stream;
  bool early;           ///< whether it may start, up to follow_earlier_kernel(), while the one before it runs
  bool urgent = false;  ///< whether its blocks go before those that other streams have waiting
};

/// Waits for the stream's earlier kernel, and lets the next one start. Whatever a kernel may have written is read, and
/// everything is written, only after this.
__device__ __forceinline__ void follow_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// To start early, the kernel must call follow_earlier_kernel().
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Launch& how, const Arguments&... arguments) {
  // Code compiled for an older card does not wait, whichever card runs it. Graphs take early starts from CUDA 12.3 on.
  cudaFuncAttributes compiled{};
  if (how.early && CUDART_VERSION >= 12030) ACT_CUDA_CHECK(cudaFuncGetAttributes(&compiled, kernel));
  cudaLaunchAttribute attributes[2]{};
  attributes[0].id = cudaLaunchAttributePriority;
  attributes[0].val.priority = how.urgent ? -1 : 0;
  attributes[1].id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attributes[1].val.programmaticStreamSerializationAllowed = 1;
  const unsigned count = compiled.ptxVersion >= 90 ? 2 : 1;
  const cudaLaunchConfig_t config{how.blocks, dim3(how.threads), how.shared_bytes, how.stream, attributes, count};
  ACT_CUDA_CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace act::detail
