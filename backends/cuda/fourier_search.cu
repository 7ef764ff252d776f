// Searches the automatic dictionary. One kernel windows the residual, applies each chirp, transforms it and keeps
// the best: no score reaches memory but the few that could be chosen.
#include <algorithm>

#include "backends/cuda/fourier.cuh"
#include "backends/cuda/steps.cuh"
#include "backends/cuda/team.cuh"

namespace act::detail {
namespace {

/// How the samples of a shift become a transform's input.
enum class Folding : char {
  none,
  split,   ///< a transform longer than a tile gives the outputs of one remainder, from samples folded down to a tile
  halved,  ///< of a real signal with no chirp, the even outputs and their mirror images are all the bins
};

/// One thread block's work on one residual: as many shifts as fill a tile, for a range of rows.
struct Task {
  Block block;
  int first_shift;
  int remainder;
  int first_row;
  int last_row;
  std::uint64_t plain_strips;  ///< at least those that it serves when they want no chirps, and when they do
  std::uint64_t chirped_strips;
  bool mirrors;  ///< its outputs are even, as for Folding::halved
  Folding folding;
  int size;  ///< of the transform
};

template <class Real>
__device__ __forceinline__ Point sample_at(const Residual<Real>& residual, int n) {
  if (unsigned(n) >= unsigned(residual.length)) return {0, 0};
  return {float(residual.re[n]), residual.im == nullptr ? 0 : float(residual.im[n])};
}

__device__ __forceinline__ float envelope(int u, float per_width) { return bell(square(float(u) * per_width)); }

template <class Real>
__device__ __forceinline__ Point windowed(const Residual<Real>& residual, int centre, int u, float per_width) {
  return sample_at(residual, centre + u) * envelope(u, per_width);
}

/// Raises the cells to the warp's candidates, with one atomic operation for each cell and not one for each lane.
__device__ __forceinline__ void offer(Candidate* cells, int cell, Candidate candidate) {
  if (!__any_sync(whole_warp, candidate != 0)) return;
  const auto score = unsigned(candidate >> 32);
  const unsigned best = __reduce_max_sync(__match_any_sync(whole_warp, candidate != 0 ? cell : -1), score);
  if (candidate != 0 && score == best) atomicMax(cells + cell, candidate);
}

template <int size, Folding folding, bool shared, class Real>
__device__ __forceinline__ void scan(const Task& task, const Scan<Real>& asked, std::uint64_t served,
                                     const float* weights, float2* exchange) {
  constexpr bool split = folding == Folding::split;
  constexpr bool halved = folding == Folding::halved;
  Block block = task.block;
  if (!split) block.size = halved ? 2 * size : size;  // as a constant, it spares the divisions
  const Residual<Real>& residual = asked.residual;
  const Fourier<size> fourier(exchange);
  const int shift = task.first_shift + int(threadIdx.x) / fourier.threads;
  const int strip = asked.strips.of(block, shift);
  const bool wanted = shift < block.shifts_over(residual.length) && (served >> strip & 1) != 0;
  const auto any = [](bool holds) {
    return Fourier<size>::threads < warp_size ? __any_sync(whole_warp, holds) != 0 : holds;
  };
  if (!any(wanted)) return;
  const bool mirrors = halved || (split && task.mirrors);
  const bool every_row = !mirrors && any(wanted && (asked.chirped_in(block) >> strip & 1) != 0);
  const int first_row = halved ? 0 : every_row ? task.first_row : max(task.first_row, block.plainest_row());
  const int last_row = halved ? 1 : every_row ? task.last_row : min(task.last_row, block.plainest_row() + 1);

  const int parts = block.size / size;
  const int centre = shift * block.hop();
  const int first_u = fourier.place() - block.size / 2;
  const float per_width = 1 / block.width();
  const float half_step = 0.5F * block.chirp_step();
  const float frequency = (float(split ? task.remainder : 0) + 0.5F) / float(block.size);
  const auto u_of = [&](int r) { return first_u + r * fourier.threads; };
  Point samples[8];
  float angles_a_row[8];  // less whole turns, so that no row's angle needs reducing
  float best[8] = {};
  int best_row[8] = {};
#pragma unroll
  for (int r = 0; r < 8; ++r) {
    const float turns = -half_step * square(float(u_of(r)));
    angles_a_row[r] = two_pi<float> * (turns - rintf(turns));
    if (folding == Folding::none && !shared) samples[r] = windowed(residual, centre, u_of(r), per_width);
    if (halved) {
      const Residual<Real> real{residual.re, nullptr, residual.length};
      samples[r] = {windowed(real, centre, u_of(r), per_width).re,
                    -windowed(real, centre, u_of(r) + size, per_width).re};
    }
  }

  for (int row = first_row; row < last_row; ++row) {
    const auto steps = float(block.first_row + row);
    const auto carrier = [&](int r) {
      const float plain = -two_pi<float> * frequency * float(u_of(r));
      const float angle = halved ? plain : fmaf(steps, angles_a_row[r], plain);
      return Point{__cosf(angle), __sinf(angle)};
    };
    // What stays the same in the inner loop is kept: one channel's samples, or a row's window for many.
#pragma unroll
    for (int r = 0; r < 8; ++r) {
      if (!split && shared) samples[r] = carrier(r) * envelope(u_of(r), per_width);
    }
    float powers[8] = {};
    for (int channel = 0; channel < (shared ? asked.channels : 1); ++channel) {
      const Residual<Real> own = shared ? asked.all()[channel] : residual;
      Point v[8] = {};
      const auto each_point = [&](auto value) {
#pragma unroll
        for (int r = 0; r < 8; ++r) v[r] = value(r);
      };
      if constexpr (split) {
        for (int part = 0; part < parts; ++part) {
          each_point([&](int r) {
            const int u = u_of(r) + part * size;
            const Point turned = phasor(-float(u) * fmaf(steps * half_step, float(u), frequency));
            return v[r] + windowed(own, centre, u, per_width) * turned;
          });
        }
      } else if constexpr (shared) {
        each_point([&](int r) { return samples[r] * sample_at(own, centre + u_of(r)); });
      } else if (halved || residual.im != nullptr) {
        each_point([&](int r) { return carrier(r) * samples[r]; });
      } else {
        each_point([&](int r) { return carrier(r) * samples[r].re; });
      }
      fourier.run(v);
#pragma unroll
      for (int r = 0; r < 8; ++r) powers[r] = shared ? powers[r] + norm(v[r]) : norm(v[r]);
    }
#pragma unroll
    for (int r = 0; r < 8; ++r) {
      best_row[r] = powers[r] > best[r] ? row : best_row[r];
      best[r] = fmaxf(powers[r], best[r]);
    }
  }

  const float* slot_weights = (asked.slot_weights != nullptr ? asked.slot_weights : weights) + block.first_weight;
  const float shift_weight = wanted ? block.shift_weight(weights + block.first_weight, shift, residual.length) : 0;
  int slots[8];
  float top = 0;
#pragma unroll
  for (int r = 0; r < 8; ++r) {
    const int output = (fourier.place() + r * fourier.threads) * parts + (split ? task.remainder : 0);
    slots[r] = mirrors ? (r < 4 ? output : block.size - 1 - output) - block.first_bin : block.slot(output);
    const bool is_tried = unsigned(slots[r]) < unsigned(block.slots_tried(every_row));
    best[r] = is_tried ? best[r] * slot_weights[slots[r]] * shift_weight : 0;
    top = fmaxf(top, best[r]);
  }
  const int first_cell = asked.strips.cell(block, shift);
  const std::uint32_t first_index = block.index(shift, 0, mirrors ? block.plainest_row() : 0);
  const auto cell_of = [&](int r) { return first_cell + int(unsigned(slots[r]) / Block::slots_per_cell); };
  const auto candidate_of = [&](int r) {
    return make_candidate(best[r], first_index + slots[r] * block.rows + (mirrors ? 0 : best_row[r]));
  };
  if (asked.wanted_share > 0) {
    const float floor = asked.wanted_share * warp_max(top);
#pragma unroll
    for (int r = 0; r < 8; ++r) {
      if (best[r] > 0 && best[r] >= floor) atomicMax(asked.cells + cell_of(r), candidate_of(r));
    }
    return;
  }
  // In the short transforms a thread's own points share cells.
  constexpr int together = size <= 32 ? 8 : size == 64 ? 4 : size == 128 ? 2 : 1;
#pragma unroll
  for (int first = 0; first < 8; first += together) {
    Candidate held = 0;
    int cell = 0;
#pragma unroll
    for (int k = first; k < first + together; ++k) {
      const int r = !halved ? k : k % 2 == 0 ? k / 2 : 7 - k / 2;
      if (!(best[r] > 0)) continue;
      if (held != 0 && cell_of(r) != cell) atomicMax(asked.cells + cell, held);
      held = cell_of(r) != cell ? candidate_of(r) : larger(held, candidate_of(r));
      cell = cell_of(r);
    }
    offer(asked.cells, cell, held);
  }
}

template <int size, bool shared, class Real>
__device__ __forceinline__ void scan_of_size(const Task& task, const Scan<Real>& asked, std::uint64_t served,
                                             const float* weights, float2* exchange) {
  if constexpr (size < tile_points) {
    if (task.size > size) return scan_of_size<2 * size, shared>(task, asked, served, weights, exchange);
  } else if (task.folding == Folding::split) {
    return scan<size, Folding::split, shared>(task, asked, served, weights, exchange);
  }
  if constexpr (!shared) {
    if (task.folding == Folding::halved)
      return scan<size, Folding::halved, false>(task, asked, served, weights, exchange);
  }
  scan<size, Folding::none, shared>(task, asked, served, weights, exchange);
}

/// Of the batch's views, or if it has none, of the windows that it shows.
template <class Real, bool shared>
__global__ void __launch_bounds__(fourier_threads, 4)
    scan_transforms(const __grid_constant__ ViewBatch<Real> batch, const Task* tasks, const float* weights) {
  __shared__ float2 exchange[exchange_size];
  const int number = int(blockIdx.x);
  follow_earlier_kernel();
  const bool of_views = batch.views != nullptr;
  if (of_views ? batch.active[number] == 0 : !batch.shown.states[number].needs_search) return;
  const Scan<Real> asked = of_views ? batch.scan(number) : batch.shown.scan(number);
  const Task& task = tasks[blockIdx.y];
  const std::uint64_t chirped = task.block.rows > 1 ? asked.chirped_in(task.block) : 0;
  const std::uint64_t served = asked.due & ((~chirped & task.plain_strips) | (chirped & task.chirped_strips));
  if (served == 0) return;
  scan_of_size<points_per_thread, shared>(task, asked, served, weights, exchange);
}

/// The strips that may hold these samples. The first strip may begin before the residual, and the last takes its end.
std::uint64_t strips_near(int first, int last, int strip_length) {
  std::uint64_t strips = 0;
  for (int strip = std::max(first, 0) / strip_length; strip <= last / strip_length + 1; ++strip)
    strips |= std::uint64_t{1} << std::min(strip, max_view_strips - 1);
  return strips;
}

std::vector<Task> list_tasks(const AutomaticDictionary& dictionary, int strip_length, bool shared, int rows_per_task) {
  std::vector<Task> tasks;
  for (const Block& block : dictionary.blocks()) {
    const auto add = [&](bool mirrors, bool serves_plain, int first_row, int last_row) {
      const int size = std::min(mirrors ? block.size / 2 : block.size, tile_points);
      const Folding folding = size == block.size                  ? Folding::none
                              : mirrors && 2 * size == block.size ? Folding::halved
                                                                  : Folding::split;
      for (int shift = 0; shift < block.shifts; shift += tile_points / size) {
        // The widest atoms' last shift lies far beyond the end.
        const std::uint64_t strips = strips_near(shift * block.hop() - block.hop() / 2,
                                                 (shift + tile_points / size - 1) * block.hop(), strip_length);
        for (int remainder = 0; remainder < block.size / size; remainder += mirrors ? 2 : 1) {
          tasks.push_back({block, shift, remainder, first_row, last_row, serves_plain ? strips : 0,
                           mirrors ? 0 : strips, mirrors, folding, size});
        }
      }
    };
    const int plainest = block.plainest_row();
    const bool mirrors =
        !shared && !dictionary.is_complex() && block.first_row + plainest == 0 && block.size > points_per_thread;
    for (int row = 0; row < block.rows && (block.rows > 1 || !mirrors); row += rows_per_task)
      add(false, !mirrors, row, std::min(row + rows_per_task, block.rows));
    if (mirrors) add(true, true, plainest, plainest + 1);
  }
  return tasks;
}

template <class Real>
class Scanner final : public DeviceViewSearch<Real> {
 public:
  Scanner(const AutomaticDictionary& dictionary, int strip_length, bool shared)
      : cells_(dictionary.cells()),
        blocks_(upload(dictionary.blocks())),
        weights_(upload(dictionary.weights())),
        long_tasks_(upload(list_tasks(dictionary, strip_length, shared, 1 << 20))),
        short_tasks_(upload(list_tasks(dictionary, strip_length, shared, 2))) {}

  [[nodiscard]] ScanTables tables() const override {
    return {{blocks_.data(), int(blocks_.size()), {}}, cells_, weights_.data(), int(weights_.size())};
  }

  void queue(const ViewBatch<Real>& batch, int count, cudaStream_t stream) const override {
    constexpr std::size_t most_in_a_grid = 65535;
    // A few residuals fill the GPU only if their rows are spread over many thread blocks.
    const DeviceArray<Task>& tasks = count * long_tasks_.size() < 1024 ? short_tasks_ : long_tasks_;
    for (std::size_t first = 0; first < tasks.size(); first += most_in_a_grid) {
      const dim3 blocks(count, unsigned(std::min(tasks.size() - first, most_in_a_grid)));
      const auto kernel = batch.members() > 0 ? scan_transforms<Real, true> : scan_transforms<Real, false>;
      launch(kernel, {blocks, fourier_threads, 0, stream, count <= few_windows && batch.views == nullptr}, batch,
             tasks.data() + first, weights_.data());
    }
  }

 private:
  int cells_;
  DeviceArray<Block> blocks_;
  DeviceArray<float> weights_;
  DeviceArray<Task> long_tasks_;
  DeviceArray<Task> short_tasks_;
};

template <class Real>
class FourierSearch final : public DeviceSearch<Real> {
 public:
  explicit FourierSearch(const AutomaticDictionary& dictionary)
      : of_windows_(dictionary, Strips::one().length, false) {}

  [[nodiscard]] Layout layout() const override { return of_windows_.tables().layout; }
  [[nodiscard]] int cells() const override { return of_windows_.tables().cells; }

  void queue(const Batch<Real>& batch, int count, std::byte* /*scratch*/, cudaStream_t stream) const override {
    ViewBatch<Real> showing{};
    showing.shown = batch;
    of_windows_.queue(showing, count, stream);
  }

  [[nodiscard]] const DeviceViewSearch<Real>* of_views(const Problem& problem) override {
    const ViewShape& shape = problem.tiling.views;
    if (!of_views_)
      of_views_.emplace(AutomaticDictionary(problem.options, shape.longest, shape.hop), shape.hop,
                        problem.options.group > 1);
    return &*of_views_;
  }

 private:
  Scanner<Real> of_windows_;
  std::optional<Scanner<Real>> of_views_;
};

}  // namespace

template <class Real>
std::shared_ptr<DeviceSearch<Real>> make_device_search(const AutomaticDictionary& dictionary) {
  return std::make_shared<FourierSearch<Real>>(dictionary);
}

template std::shared_ptr<DeviceSearch<float>> make_device_search(const AutomaticDictionary&);
template std::shared_ptr<DeviceSearch<double>> make_device_search(const AutomaticDictionary&);

}  // namespace act::detail
