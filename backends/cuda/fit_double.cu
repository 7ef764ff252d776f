#include "backends/cuda/fit_kernels.cuh"

namespace act::detail {

void queue_fit(Step step, const Batch<double>& batch, const Passage<double>& passage, int count, cudaStream_t stream) {
  launch_fit_step(step, batch, passage, count, stream);
}

}  // namespace act::detail
