// The products of sparse codes on a GPU.
#include "backends/cuda_sparse/common.cuh"
#include "backends/cuda_sparse/cuda_sparse.hpp"

namespace act::detail {
namespace {

struct MatrixView {
  const std::int64_t* offsets;
  const std::int64_t* indices;
  const double* values;  // null if all are 1
};

/// A block takes one signal, and a warp one entry of its code.
__global__ void multiply_on_device(CodeProduct product, MatrixView atoms, MatrixView codes, std::size_t length,
                                   bool complex, const double* signals, double* out) {
  const auto read = [complex](const double* values, std::size_t at) -> Complex<double> {
    if (values == nullptr) return {1, 0};
    return complex ? Complex<double>{values[2 * at], values[2 * at + 1]} : Complex<double>{values[at], 0};
  };
  const auto add = [complex, out](std::size_t at, Complex<double> value) {
    atomicAdd(out + (complex ? 2 * at : at), value.re);
    if (complex) atomicAdd(out + 2 * at + 1, value.im);
  };
  const int lane = threadIdx.x % 32;
  for (auto entry = codes.offsets[blockIdx.x] + threadIdx.x / 32; entry < codes.offsets[blockIdx.x + 1];
       entry += blockDim.x / 32) {
    const std::int64_t atom = codes.indices[entry];
    const Complex<double> coefficient = read(codes.values, entry);
    Complex<double> total{};
    for (auto i = atoms.offsets[atom] + lane; i < atoms.offsets[atom + 1]; i += 32) {
      const std::size_t at = blockIdx.x * length + atoms.indices[i];
      if (product == CodeProduct::synthesize) add(at, coefficient * read(atoms.values, i));
      if (product == CodeProduct::correlate) total = total + conj(read(atoms.values, i)) * read(signals, at);
      if (product == CodeProduct::scatter) add(i, conj(coefficient) * read(signals, at));
    }
    if (product != CodeProduct::correlate) continue;
    total = {sparse::reduce_lanes<32>(total.re, sparse::Sum()), sparse::reduce_lanes<32>(total.im, sparse::Sum())};
    if (lane == 0) add(entry, total);
  }
}

class DeviceMatrix {
 public:
  MatrixView load(const SparseMatrix& matrix, cudaStream_t stream) {
    return {send(matrix.offsets, offsets_, stream), send(matrix.indices, indices_, stream),
            send(matrix.values, values_, stream)};
  }

  /// Null if there are no values.
  template <class Values, class T>
  static const T* send(const Values& values, DeviceArray<T>& array, cudaStream_t stream) {
    if (values.empty()) return nullptr;
    array.reserve(values.size());
    copy_async(array.data(), values.data(), values.size(), stream);
    return array.data();
  }

 private:
  DeviceArray<std::int64_t> offsets_;
  DeviceArray<std::int64_t> indices_;
  DeviceArray<double> values_;
};

class CudaCoder final : public DeviceCoder {
 public:
  CudaCoder(const SparseMatrix& atoms, int device) : device_(device), length_(atoms.columns), complex_(atoms.complex) {
    const DeviceScope scope(device_);
    stream_ = make_stream();
    atoms_ = stored_atoms_.load(atoms, stream_.get());
    ACT_CUDA_CHECK(cudaStreamSynchronize(stream_.get()));
  }

  void multiply(CodeProduct product, const SparseMatrix& codes, std::span<const double> signals,
                std::span<double> out) override {
    const DeviceScope scope(device_);
    cudaStream_t stream = stream_.get();
    const MatrixView sent_codes = stored_codes_.load(codes, stream);
    const double* sent_signals = DeviceMatrix::send(signals, signals_, stream);
    out_.reserve(out.size());
    ACT_CUDA_CHECK(cudaMemsetAsync(out_.data(), 0, out.size_bytes(), stream));
    multiply_on_device<<<unsigned(codes.rows()), 256, 0, stream>>>(product, atoms_, sent_codes, length_, complex_,
                                                                   sent_signals, out_.data());
    ACT_CUDA_CHECK(cudaGetLastError());
    copy_async(out.data(), out_.data(), out.size(), stream);
    ACT_CUDA_CHECK(cudaStreamSynchronize(stream));
  }

 private:
  int device_;
  std::size_t length_;
  bool complex_;
  CudaStream stream_;
  DeviceMatrix stored_atoms_;
  DeviceMatrix stored_codes_;
  MatrixView atoms_{};
  DeviceArray<double> signals_;
  DeviceArray<double> out_;
};

}  // namespace

std::unique_ptr<DeviceCoder> make_device_coder(const SparseMatrix& atoms, int device) {
  Options options;
  options.devices = {device};
  probe_devices(options);
  return std::make_unique<CudaCoder>(atoms, device);
}

}  // namespace act::detail
