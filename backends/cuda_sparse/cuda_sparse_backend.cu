// The dictionary in compressed sparse rows, searched on a GPU.
#include "backends/cuda_sparse/cuda_sparse.hpp"
#include "backends/cuda_sparse/device_search.cuh"
#include "backends/host/host_backend.hpp"
#include "backends/host/machine.hpp"
#include "backends/registry.hpp"
#include "backends/sparse/typed_sparse_searcher.hpp"

namespace act::detail {
namespace {

constexpr std::size_t most_residuals = 1024;

template <class Real>
class CudaSparseSearcher final : public TypedSparseSearcher<Real> {
 public:
  CudaSparseSearcher(const Dictionary& dictionary, const CsrShape& shape, const Options& options,
                     const SparseSettings& settings)
      : TypedSparseSearcher<Real>(dictionary, most_residuals), shape_(shape), device_(settings.device) {
    const DeviceScope scope(device_);
    const SparseValues values = settings.values;
    const bool narrowed = values == SparseValues::float16 || values == SparseValues::bfloat16;
    if (narrowed && sizeof(Real) == 8) throw OptionError("float16 and bfloat16 values need single precision");
    const double bytes = double(shape.bytes(sizeof(Real) + (narrowed ? 2 : 0))) +
                         4.0 * double(shape.atoms) * (1 + most_residuals / sparse::chunk_atoms);
    require_room("cuda-sparse", bytes, free_device_memory(), "cuda");

    const Csr<Real> matrix(dictionary, shape, cut_tolerance(settings, options.precision), AtomOrder::by_position,
                           options.threads);
    std::optional<BlockedPattern> blocked;
    if (values != SparseValues::exact && values != SparseValues::bfloat16 && options.batch != 1) {
      blocked = blocked_pattern(matrix.view(), 8);
      // Tensor cores only add speed, so a GPU with no room for their copy does without.
      const double more = double(blocked->columns.size()) * (values == SparseValues::tf32 ? 36 : 20);
      if (bytes + more > 0.9 * double(free_device_memory())) blocked.reset();
    }
    stream_ = make_stream();
    search_.emplace(matrix, blocked ? &*blocked : nullptr, values, stream_.get());
  }

  [[nodiscard]] std::size_t preferred_batch() const override { return 256; }

 private:
  void run(const Real* residuals, std::size_t count, std::int64_t* best, Real* products) override {
    const DeviceScope scope(device_);
    const std::size_t product_count = products == nullptr ? 0 : count * shape_.atoms * shape_.rows_per_atom;
    const DeviceArray<Real> made(product_count);
    residuals_.reserve(count * shape_.columns);
    best_.reserve(count);
    copy_async(residuals_.data(), residuals, count * shape_.columns, stream_.get());
    search_->queue(residuals_.data(), int(count), best == nullptr ? nullptr : best_.data(), made.data());
    best == nullptr ? copy_async(products, made.data(), product_count, stream_.get())
                    : copy_async(best, best_.data(), count, stream_.get());
    ACT_CUDA_CHECK(cudaStreamSynchronize(stream_.get()));
  }

  CsrShape shape_;
  int device_;
  CudaStream stream_;
  std::optional<sparse::DeviceSearch<Real>> search_;
  DeviceArray<Real> residuals_;
  DeviceArray<std::int64_t> best_;
};

}  // namespace

std::unique_ptr<SparseSearcher> make_cuda_sparse_searcher(const Dictionary& dictionary, const CsrShape& shape,
                                                          const Options& options, const SparseSettings& settings) {
  Options on_device;
  on_device.devices = {settings.device};
  probe_devices(on_device);
  if (options.precision == Precision::float32) {
    return std::make_unique<CudaSparseSearcher<float>>(dictionary, shape, options, settings);
  }
  return std::make_unique<CudaSparseSearcher<double>>(dictionary, shape, options, settings);
}

BackendEntry cuda_sparse_entry() {
  return {"cuda-sparse", cuda_sparse_description, probe_devices, [](const Problem& problem) {
            BackendList lanes;
            for (const int device : chosen_devices(problem.options)) {
              lanes.push_back(
                  make_searcher_backend(problem, make_sparse_searcher(*problem.dictionary, problem.options, {device})));
            }
            return lanes;
          }};
}

}  // namespace act::detail
