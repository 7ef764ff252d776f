// A sparse dictionary on the current device. Its steps only queue work.
#pragma once

#include <cuda_bf16.h>

#include <optional>

#include "backends/cuda_sparse/spmm.cuh"
#include "backends/cuda_sparse/spmv.cuh"

namespace act::detail::sparse {

template <class Real>
class DeviceSearch {
 public:
  /// The matrix is in AtomOrder::by_position. `blocked` is its pattern of height 8, or null to do without tensor cores.
  DeviceSearch(const Csr<Real>& matrix, const BlockedPattern* blocked, SparseValues values, cudaStream_t stream)
      : stream_(stream),
        shape_(matrix.shape()),
        sizes_(largest_sizes(matrix.view())),
        offsets_(copied(static_cast<const char*>(matrix.view().offsets), (shape_.atoms + 1) * (shape_.wide ? 8 : 4))),
        columns_(copied(matrix.view().columns, shape_.stored_columns() + csr_padding)),
        values_(copied(matrix.view().values, shape_.values() + csr_padding)),
        order_(upload(matrix.order())),
        lanes_(lanes_for(shape_)) {
    sizes_.peak = larger(sizes_.peak, 1e-30F);
    if constexpr (sizeof(Real) == 4) {
      if (values == SparseValues::float16) narrow(halves_);
      if (values == SparseValues::bfloat16) narrow(brain_halves_);
    }
    if (blocked != nullptr && values == SparseValues::tf32) {
      tf32_.emplace(view(values_), *blocked, 8, sizes_.peak, stream);
    } else if (blocked != nullptr) {
      float16_.emplace(view(values_), *blocked, 8, sizes_.peak, stream);
    }
    // Tensor cores multiply a vector's zeros too, so the emptier the vectors, the more residuals it takes to pay.
    if (blocked != nullptr) tensor_from_ = 4 * 8 * blocked->columns.size() / larger<std::size_t>(shape_.values(), 1);
    ACT_CUDA_CHECK(cudaStreamSynchronize(stream));
  }

  [[nodiscard]] CsrView<Real> matrix() const { return view(values_); }
  [[nodiscard]] float peak() const { return sizes_.peak; }
  /// Overrides lanes_for, for a benchmark.
  void set_lanes(int lanes) { lanes_ = lanes; }

  /// Everything is in device memory. Either `best` or `products` is null.
  void queue(const Real* residuals, int count, std::int64_t* best, Real* products) {
    const Scores<Real> out = scores(count, products);
    const float error = queue_products(residuals, count, out);
    if (best != nullptr) queue_rescoring(residuals, count, out, error, best);
  }

  Scores<Real> scores(int count, Real* products) {
    const unsigned stride = groups_covering(shape_.atoms, chunk_atoms * spmm_warps) * spmm_warps;
    maxima_.reserve(std::size_t(count) * stride);
    return {maxima_.data(), stride, products, order_.data(), shape_.atoms};
  }

  /// `rounding` is the relative error that rounding the operands gave each term.
  void queue_rescoring(const Real* residuals, int count, const Scores<Real>& first, float rounding,
                       std::int64_t* best) {
    const float error = rounding + float(shape_.longest + 8) * epsilon<float>;
    with_rows_per_atom(shape_, [&](auto constant) {
      constexpr int rows = decltype(constant)::value;
      const int lanes = lanes_for(shape_) == 32 ? 16 : 8;
      const auto kernel = lanes == 16 ? sddmm_best<rows, 16, Real> : sddmm_best<rows, 8, Real>;
      kernel<<<count, chunk_atoms * lanes, 0, stream_>>>(matrix(), sizes_, error, residuals, first, best);
    });
  }

  /// Of float16 and TF32, which both have 11 significant bits, and of bfloat16, which has 8.
  static constexpr float unit_11 = 1.01F / 2048;
  static constexpr float unit_8 = 1.01F / 256;

 private:
  /// Returns the rounding of each term.
  float queue_products(const Real* residuals, int count, const Scores<Real>& out) {
    if (std::size_t(count) >= tensor_from_) {
      tf32_ ? tf32_->queue(residuals, count, out, stream_) : float16_->queue(residuals, count, out, stream_);
      return 2 * unit_11;
    }
    if constexpr (sizeof(Real) == 4) {
      const float unscale = sizes_.peak / narrow_peak;
      if (halves_.size() > 0) {
        queue_spmv(view(halves_), lanes_, unscale, residuals, count, out, stream_);
        return unit_11;
      }
      if (brain_halves_.size() > 0) {
        queue_spmv(view(brain_halves_), lanes_, unscale, residuals, count, out, stream_);
        return unit_8;
      }
    }
    queue_spmv(matrix(), lanes_, Real(1), residuals, count, out, stream_);
    return 0;
  }

  template <class T>
  DeviceArray<T> copied(const T* values, std::size_t count) const {
    DeviceArray<T> array(count);
    copy_async(array.data(), values, count, stream_);
    return array;
  }

  template <class Value>
  void narrow(DeviceArray<Value>& out) {
    out.reserve(values_.size());
    narrow_values<<<groups_covering(out.size(), 256), 256, 0, stream_>>>(values_.data(), out.size(),
                                                                         narrow_peak / sizes_.peak, out.data());
    ACT_CUDA_CHECK(cudaGetLastError());
  }

  template <class Value>
  [[nodiscard]] CsrView<Value> view(const DeviceArray<Value>& values) const {
    return {shape_, offsets_.data(), columns_.data(), values.data()};
  }

  cudaStream_t stream_;
  CsrShape shape_;
  AtomSizes sizes_;
  DeviceArray<char> offsets_;
  DeviceArray<std::int32_t> columns_;
  DeviceArray<Real> values_;
  DeviceArray<std::uint32_t> order_;
  int lanes_;
  std::size_t tensor_from_ = SIZE_MAX;  // this many residuals
  DeviceArray<__half> halves_;
  DeviceArray<__nv_bfloat16> brain_halves_;
  std::optional<TensorMatrix<Float16, Real>> float16_;
  std::optional<TensorMatrix<Tf32, Real>> tf32_;
  DeviceArray<float> maxima_;
};

}  // namespace act::detail::sparse
