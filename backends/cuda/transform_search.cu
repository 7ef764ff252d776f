// Searches the automatic dictionary. One kernel windows the residual, applies each chirp, transforms it and keeps
// the best: no score reaches memory but the few that could be chosen.
#include <algorithm>

#include "backends/cuda/fourier.cuh"
#include "backends/cuda/steps.cuh"
#include "backends/cuda/team.cuh"

namespace act::detail {
namespace {

/// One thread block's work on one window: as many shifts as fill a tile, for a range of rows. A transform longer
/// than a tile is split by its outputs' remainder, and each part folds the samples down to a tile first.
struct Task {
  Block block;
  int first_shift;
  int remainder;
  int first_row;
  int last_row;
};

template <class Real>
__device__ __forceinline__ Point windowed(const Residual<Real>& residual, int centre, int u, float per_width) {
  const int n = centre + u;
  if (n < 0 || n >= residual.length) return {0, 0};
  const Point sample{float(residual.re[n]), residual.im == nullptr ? 0 : float(residual.im[n])};
  return sample * exponential(-0.5F * square(float(u) * per_width));
}

template <int size, bool split, class Real>
__device__ __forceinline__ void scan(const Task& task, const Residual<Real>& residual, const float* weights,
                                     float kept_share, float2* exchange, Candidate* cells) {
  const Block& block = task.block;
  const Fourier<size> fourier(exchange);
  const int shift = task.first_shift + int(threadIdx.x) / fourier.threads;
  const bool wanted = shift < block.shifts;
  if (fourier.threads <= warp_size && !__any_sync(whole_warp, wanted)) return;

  const int parts = split ? block.size / size : 1;
  const int centre = shift * block.hop();
  const int first_u = fourier.place() - block.size / 2;
  const float per_width = 1 / block.width();
  const float half_step = 0.5F * block.chirp_step();
  const float frequency = (float(task.remainder) + 0.5F) / float(block.size);
  Point samples[8];
  float best[8] = {};
  int best_row[8] = {};
#pragma unroll
  for (int r = 0; r < 8; ++r) {
    if (!split) samples[r] = windowed(residual, centre, first_u + r * fourier.threads, per_width);
  }

  for (int row = task.first_row; row < task.last_row; ++row) {
    const float half_chirp = float(block.first_row + row) * half_step;
    const auto carrier = [&](int u) { return phasor(-float(u) * fmaf(half_chirp, float(u), frequency)); };
    Point v[8] = {};
    for (int part = 0; part < parts; ++part) {
#pragma unroll
      for (int r = 0; r < 8; ++r) {
        const int u = first_u + part * size + r * fourier.threads;
        v[r] = split ? v[r] + windowed(residual, centre, u, per_width) * carrier(u) : samples[r] * carrier(u);
      }
    }
    fourier.run(v);
#pragma unroll
    for (int r = 0; r < 8; ++r) {
      const float power = norm(v[r]);
      best_row[r] = power > best[r] ? row : best_row[r];
      best[r] = fmaxf(power, best[r]);
    }
  }

  const auto slot_of = [&](int r) {
    return block.slot((fourier.place() + r * fourier.threads) * parts + task.remainder);
  };
  const float shift_weight = wanted ? weights[block.slots + shift] : 0;
  float top = 0;
#pragma unroll
  for (int r = 0; r < 8; ++r) {
    best[r] = slot_of(r) < 0 ? 0 : best[r] * weights[slot_of(r)] * shift_weight;
    top = fmaxf(top, best[r]);
  }
  const float floor = kept_share * warp_max(top);
#pragma unroll
  for (int r = 0; r < 8; ++r) {
    if (!(best[r] > 0) || best[r] < floor) continue;
    atomicMax(cells + block.cell(shift, slot_of(r)),
              make_candidate(best[r], block.index(shift, slot_of(r), best_row[r])));
  }
}

template <class Real>
__global__ void __launch_bounds__(fourier_threads, 4)
    scan_transforms(const __grid_constant__ Batch<Real> batch, const Task* tasks, const float* all_weights) {
  __shared__ float2 exchange[exchange_size];
  const int window = int(blockIdx.x);
  if (!batch.states[window].needs_search) return;
  const Task task = tasks[blockIdx.y];
  const Residual<Real> residual = batch.residual(window, batch.settings.window);
  const float* weights = all_weights + task.block.first_weight;
  const auto share = float(batch.settings.kept_share);
  Candidate* cells = batch.cells_of(window);
  switch (task.block.size) {
    case 8:
      return scan<8, false>(task, residual, weights, share, exchange, cells);
    case 16:
      return scan<16, false>(task, residual, weights, share, exchange, cells);
    case 32:
      return scan<32, false>(task, residual, weights, share, exchange, cells);
    case 64:
      return scan<64, false>(task, residual, weights, share, exchange, cells);
    case 128:
      return scan<128, false>(task, residual, weights, share, exchange, cells);
    case 256:
      return scan<256, false>(task, residual, weights, share, exchange, cells);
    case 512:
      return scan<512, false>(task, residual, weights, share, exchange, cells);
    case tile_points:
      return scan<tile_points, false>(task, residual, weights, share, exchange, cells);
    default:
      return scan<tile_points, true>(task, residual, weights, share, exchange, cells);
  }
}

std::vector<Task> list_tasks(const AutomaticDictionary& dictionary, int rows_per_task) {
  std::vector<Task> tasks;
  for (const Block& block : dictionary.blocks()) {
    for (int shift = 0; shift < block.shifts; shift += std::max(tile_points / block.size, 1)) {
      for (int remainder = 0; remainder < std::max(block.size / tile_points, 1); ++remainder) {
        for (int row = 0; row < block.rows; row += rows_per_task) {
          tasks.push_back({block, shift, remainder, row, std::min(row + rows_per_task, block.rows)});
        }
      }
    }
  }
  return tasks;
}

template <class Real>
class TransformSearch final : public DeviceSearch<Real> {
 public:
  explicit TransformSearch(const AutomaticDictionary& dictionary)
      : cells_(dictionary.cells()),
        blocks_(upload(dictionary.blocks())),
        weights_(upload(dictionary.weights())),
        long_tasks_(upload(list_tasks(dictionary, 1 << 20))),
        short_tasks_(upload(list_tasks(dictionary, 2))) {}

  [[nodiscard]] Layout layout() const override { return {blocks_.data(), int(blocks_.size()), {}}; }
  [[nodiscard]] int cells() const override { return cells_; }

  void queue(const Batch<Real>& batch, int count, std::byte* /*scratch*/, cudaStream_t stream) const override {
    // A few windows fill the GPU only if their rows are spread over many thread blocks.
    const DeviceArray<Task>& tasks = count * long_tasks_.size() < 1024 ? short_tasks_ : long_tasks_;
    scan_transforms<<<dim3(count, unsigned(tasks.size())), fourier_threads, 0, stream>>>(batch, tasks.data(),
                                                                                         weights_.data());
    ACT_CUDA_CHECK(cudaGetLastError());
  }

 private:
  int cells_;
  DeviceArray<Block> blocks_;
  DeviceArray<float> weights_;
  DeviceArray<Task> long_tasks_;
  DeviceArray<Task> short_tasks_;
};

}  // namespace

template <class Real>
std::shared_ptr<DeviceSearch<Real>> make_device_search(const AutomaticDictionary& dictionary) {
  return std::make_shared<TransformSearch<Real>>(dictionary);
}

template std::shared_ptr<DeviceSearch<float>> make_device_search(const AutomaticDictionary&);
template std::shared_ptr<DeviceSearch<double>> make_device_search(const AutomaticDictionary&);

}  // namespace act::detail
