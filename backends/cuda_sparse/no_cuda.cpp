// Stands in for this folder in a build without CUDA.
#include <act/error.hpp>

#include "backends/cuda_sparse/cuda_sparse.hpp"
#include "backends/registry.hpp"

namespace act::detail {

constexpr const char* reason = "this build has no CUDA";

BackendEntry cuda_sparse_entry() { return missing_entry("cuda-sparse", cuda_sparse_description, reason); }

std::unique_ptr<SparseSearcher> make_cuda_sparse_searcher(const Dictionary&, const CsrShape&, const Options&,
                                                          const SparseSettings&) {
  throw Error(reason);
}

std::unique_ptr<DeviceCoder> make_device_coder(const SparseMatrix&, int) { throw Error(reason); }

}  // namespace act::detail
