// Searches an explicit grid: tensor cores list the finalists, and each of those is scored exactly.
#include <algorithm>

#include "backends/cuda/grid_products.cuh"
#include "core/dictionary/folded_grid.hpp"

namespace act::detail {
namespace {

constexpr int scoring_threads = 128;
constexpr std::size_t scratch_limit = std::size_t{96} << 20;
constexpr std::size_t most_places = std::size_t{1} << 31;

/// Scores a window's finalists, a block to each; or every atom, if there is no list or it overflowed.
template <class Real>
__global__ void __launch_bounds__(scoring_threads)
    score_exactly(const __grid_constant__ Batch<Real> batch, Bounds<double> limits, std::uint32_t atoms,
                  int first_window, const __grid_constant__ ProductTables tables, const Finalists* finalists) {
  const int window = first_window + int(blockIdx.y);
  follow_earlier_kernel();
  const Residual<Real> residual = batch.residual(window, batch.settings.window);
  if (!batch.states[window].needs_search) return;
  const Finalists* list =
      finalists != nullptr && finalists[blockIdx.y].count <= max_finalists ? finalists + blockIdx.y : nullptr;
  const std::uint32_t count = list != nullptr ? list->count : atoms;
  const float floor = list != nullptr ? least_finalist(__uint_as_float(list->top)) : 0;
  const std::uint32_t lane = threadIdx.x % warp_size;

  Candidate best = 0;
  for (std::uint32_t first = blockIdx.x; first < count; first += gridDim.x * warp_size) {
    const std::uint32_t place = first + lane * gridDim.x;
    const Candidate own = place >= count ? 0 : list != nullptr ? list->listed[place] : make_candidate(1, place);
    for (unsigned waiting = __ballot_sync(whole_warp, score_of(own) > floor); waiting != 0; waiting &= waiting - 1) {
      const std::uint32_t entry = __shfl_sync(whole_warp, atom_of(own), __ffs(int(waiting)) - 1);
      const std::uint32_t atom = list != nullptr ? tables.atom(entry) : entry;
      const float score = grid_score(DeviceTeam<Real, scoring_threads>{}, residual, batch.layout.grid.shape(atom),
                                     limits, batch.settings.zero_phase);
      best = larger(best, make_candidate(score, atom));
    }
  }
  if (threadIdx.x == 0 && best != 0) atomicMax(batch.cells_of(window), best);
}

template <class Real>
class GridSearch final : public DeviceSearch<Real> {
 public:
  explicit GridSearch(const GridDictionary& dictionary) : dictionary_(dictionary) {
    const CentresByOffset centres = centres_to_filter(dictionary);
    if (!centres.empty()) build_tables(centres);
  }

  [[nodiscard]] Layout layout() const override { return dictionary_.layout(); }

  [[nodiscard]] std::size_t scratch_bytes(std::size_t count) const override {
    const int windows = int(std::min(count, windows_at_once_));
    return filtered() ? part_count(windows) * sizeof(uint4) + windows * sizeof(Finalists) : 0;
  }

  void queue(const Batch<Real>& batch, int count, std::byte* scratch, cudaStream_t stream) const override {
    const int at_once = int(groups_covering(count, groups_covering(count, windows_at_once_)));
    auto* parts = reinterpret_cast<uint4*>(scratch);
    auto* finalists = filtered() ? reinterpret_cast<Finalists*>(parts + part_count(at_once)) : nullptr;
    for (int first = 0; first < count; first += at_once) {
      const int windows = std::min(at_once, count - first);
      const bool early = windows <= few_windows;
      if (filtered()) {
        const int tiles = tile_count(windows);
        const dim3 blocks(tiles, tiles < multiprocessors_ ? groups_covering(tables_.steps, 4) : 1);
        launch(fold_residuals<Real>, {blocks, 4 * warp_size, 0, stream, early}, batch, tables_, first, windows, parts,
               finalists);
        queue_filter(windows, parts, finalists, stream);
      }
      const unsigned each = filtered() ? std::min(groups_covering(2048, windows), 64U) : groups_covering(4096, windows);
      launch(score_exactly<Real>,
             {dim3(each, windows), scoring_threads, scoring_threads * sizeof(double), stream, early}, batch,
             dictionary_.limits(), std::uint32_t(dictionary_.size()), first, tables_, finalists);
    }
  }

 private:
  [[nodiscard]] bool filtered() const { return weights_.size() > 0; }
  [[nodiscard]] int tile_count(int windows) const { return tables_.offset_count * tables_.tiles_an_offset(windows); }
  [[nodiscard]] std::size_t part_count(int windows) const {
    return (std::size_t(tile_count(windows)) * tables_.steps + most_steps_ahead) * 2 * warp_size;
  }

  /// Widths go together only where that leaves enough work for every warp of the card.
  void queue_filter(int windows, const uint4* parts, Finalists* finalists, cudaStream_t stream) const {
    const std::size_t widths = tables_.grid.log_width.count;
    const std::size_t tiles = tile_count(windows);
    const std::size_t wide_items = tiles * groups_covering(widths, widths_together);
    const bool wide = widths > 2 && wide_items * tables_.panels >= std::size_t(4 * multiprocessors_);
    const std::size_t items = wide ? wide_items : tiles * widths;
    const int warps = wide ? 8 : 4;
    const int items_a_block = int(std::clamp<std::size_t>(items * tables_.panels / (6 * multiprocessors_), warps, 48));
    const auto wide_kernel =
        tables_.products == 2 ? filter_products<2, widths_together, 1> : filter_products<4, widths_together, 1>;
    const auto narrow_kernel = tables_.products == 2 ? filter_products<2, 1, 3> : filter_products<4, 1, 3>;
    const unsigned blocks = groups_covering(items, items_a_block) * tables_.panels;
    launch(wide ? wide_kernel : narrow_kernel, {blocks, warps * warp_size, 0, stream, windows <= few_windows}, tables_,
           windows, items_a_block, parts, finalists);
  }

  void build_tables(const CentresByOffset& by_offset) {
    const GridLayout grid = tables_.grid = layout().grid;
    tables_.products = 2 * int(dictionary_.rows_per_atom());
    tables_.planes = dictionary_.is_complex() ? 2 : 1;
    tables_.sides = are_on_samples(by_offset) ? 1 : 2;
    tables_.offset_count = int(by_offset.size());
    tables_.widths = int(groups_covering(grid.log_width.count, widths_together)) * widths_together;
    const std::vector<FoldedColumn> columns = fold_columns(grid, true, tables_.panel_columns());
    tables_.panels = int(columns.size()) / tables_.panel_columns();
    for (const auto& [offset, own] : by_offset) tables_.centre_count = std::max(tables_.centre_count, int(own.size()));
    if (tables_.places() > most_places) return;

    std::vector<double> offsets;
    std::vector<FoldedCentre> centres;
    for (const auto& [offset, own] : by_offset) {
      offsets.push_back(offset);
      centres.insert(centres.end(), own.begin(), own.end());
      centres.resize(offsets.size() * tables_.centre_count, {0, 0, no_atom});
    }
    std::vector<int> lengths(grid.log_width.count);
    for (std::uint32_t w = 0; w < lengths.size(); ++w) {
      const double length = filter_widths * std::exp(grid.log_width.at(w)) + tables_.sides;
      lengths[w] = int(std::min(length, double(dictionary_.window())));
    }
    tables_.steps = tables_.steps_over(lengths.back());
    const unsigned offset_steps = tables_.offset_count * tables_.steps;
    tables_.offsets = (offsets_ = upload(offsets)).data();
    tables_.centres = (centres_ = upload(centres)).data();
    tables_.columns = (columns_ = upload(columns)).data();
    tables_.lengths = (lengths_ = upload(lengths)).data();
    tables_.factors =
        (factors_ = DeviceArray<uint4>((std::size_t(offset_steps) * tables_.panels + most_steps_ahead) * 4 * warp_size))
            .data();
    tables_.envelopes =
        (envelopes_ = DeviceArray<uint2>(std::size_t(offset_steps + most_steps_ahead) * 4 * tables_.widths)).data();
    tables_.weights = (weights_ = DeviceArray<float4>(tables_.places() / 4 * (tables_.products - 1))).data();

    const DeviceArray<float> silence = upload(std::vector<float>(dictionary_.window()));
    fill_factors<<<offset_steps * tables_.panels, 4 * warp_size, 0, cudaStreamPerThread>>>(tables_);
    fill_envelopes<<<offset_steps, 4 * warp_size, 0, cudaStreamPerThread>>>(tables_);
    fill_weights<<<unsigned(tables_.places() / 4), 4 * warp_size, 0, cudaStreamPerThread>>>(
        tables_, dictionary_.limits(), {silence.data(), nullptr, int(dictionary_.window())});
    ACT_CUDA_CHECK(cudaGetLastError());
    ACT_CUDA_CHECK(cudaStreamSynchronize(cudaStreamPerThread));

    const std::size_t each = part_count(tile_rows) / tile_rows * sizeof(uint4) + sizeof(Finalists);
    windows_at_once_ = std::max<std::size_t>(scratch_limit / each, 1);
  }

  const GridDictionary& dictionary_;
  int multiprocessors_ = multiprocessor_count();
  std::size_t windows_at_once_ = 512;
  ProductTables tables_{};
  DeviceArray<double> offsets_;
  DeviceArray<FoldedCentre> centres_;
  DeviceArray<FoldedColumn> columns_;
  DeviceArray<int> lengths_;
  DeviceArray<uint4> factors_;
  DeviceArray<uint2> envelopes_;
  DeviceArray<float4> weights_;
};

}  // namespace

template <class Real>
std::shared_ptr<DeviceSearch<Real>> make_device_search(const GridDictionary& dictionary) {
  return std::make_shared<GridSearch<Real>>(dictionary);
}

template std::shared_ptr<DeviceSearch<float>> make_device_search(const GridDictionary&);
template std::shared_ptr<DeviceSearch<double>> make_device_search(const GridDictionary&);

}  // namespace act::detail
