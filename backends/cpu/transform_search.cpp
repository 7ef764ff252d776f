#include "backends/cpu/transform_search.hpp"

#include <hwy/aligned_allocator.h>

#include <algorithm>

namespace act::detail {
namespace {

int groups_of(int count) { return (count + max_lanes - 1) / max_lanes; }

int reversed_bits(int value, int size) {
  int reversed = 0;
  for (int bit = 1; bit < size; bit *= 2) reversed = 2 * reversed + ((value & bit) != 0 ? 1 : 0);
  return reversed;
}

/// The scores are only starting points for refinement, so the search is in single precision whatever the fit's.
template <class Real>
class TransformSearch final : public HostSearch<Real> {
 public:
  explicit TransformSearch(const AutomaticDictionary& dictionary) : cells_(dictionary.cells()) {
    for (const Block& block : dictionary.blocks()) tables_.emplace_back(block, dictionary.weights().data());
  }

  [[nodiscard]] int cells() const override { return cells_; }

  void run(const Batch<Real>& batch, std::span<const int> windows, ThreadPool& pool) override {
    scratch_.resize(pool.size());
    // A few windows are split by block, so that one alone still uses every core.
    const std::size_t parts = windows.size() < 4 * static_cast<std::size_t>(pool.size()) ? tables_.size() : 1;
    pool.for_each(windows.size() * parts, [&](std::size_t task, int worker) {
      const int window = windows[task / parts];
      const int length = batch.settings.window;
      Scratch& scratch = scratch_[worker];
      if (!scratch.work) scratch.work = hwy::AllocateAligned<float>(scan_scratch_size(tables_.front().block));
      const Residual<Real> residual = batch.residual(window, length);
      const float* re = in_single(residual.re, length, scratch.re);
      const float* im = in_single(residual.im, length, scratch.im);
      for (std::size_t i = task % parts; i < tables_.size(); i += parts) {
        scan_block(tables_[i], re, im, length, scratch.work.get(), batch.cells_of(window));
      }
    });
  }

 private:
  struct Scratch {
    hwy::AlignedFreeUniquePtr<float[]> work;
    std::vector<float> re;
    std::vector<float> im;
  };

  static const float* in_single(const Real* plane, int length, std::vector<float>& copy) {
    if constexpr (std::is_same_v<Real, float>) {
      return plane;
    } else {
      if (plane != nullptr) copy.assign(plane, plane + length);
      return plane == nullptr ? nullptr : copy.data();
    }
  }

  int cells_;
  std::vector<BlockTables> tables_;
  std::vector<Scratch> scratch_;
};

}  // namespace

BlockTables::BlockTables(const Block& layout, const float* all_weights)
    : block(layout),
      weights(all_weights + layout.first_weight),
      lanes_are_rows(layout.shifts * groups_of(layout.rows) < layout.rows * groups_of(layout.shifts)),
      row_stride(lanes_are_rows ? groups_of(layout.rows) * max_lanes : layout.rows),
      window_re(static_cast<std::size_t>(layout.size) * row_stride),
      window_im(window_re.size()) {
  for (int i = 0; i < block.size; ++i) {
    const double u = i - 0.5 * block.size;
    const double chirp_turns = -0.5 * block.chirp_step() * u * u;
    const Complex<double> next_row = phasor(chirp_turns);
    const double half_bin_turns = -0.5 * u / block.size;
    Complex<double> value =
        phasor(block.first_row * chirp_turns + half_bin_turns) * std::exp(-0.5 * square(u / block.width()));
    for (int row = 0; row < block.rows; ++row, value = value * next_row) {
      window_re[i * row_stride + row] = static_cast<float>(value.re);
      window_im[i * row_stride + row] = static_cast<float>(value.im);
    }
    const Complex<double> twiddle = phasor(-static_cast<double>(i) / block.size);
    twiddles.push_back({static_cast<float>(twiddle.re), static_cast<float>(twiddle.im)});
  }
  for (int slot = 0; slot < block.slots; ++slot) output_of_slot.push_back(reversed_bits(block.bin(slot), block.size));
}

template <class Real>
std::unique_ptr<HostSearch<Real>> make_transform_search(const AutomaticDictionary& dictionary) {
  return std::make_unique<TransformSearch<Real>>(dictionary);
}

template std::unique_ptr<HostSearch<float>> make_transform_search(const AutomaticDictionary&);
template std::unique_ptr<HostSearch<double>> make_transform_search(const AutomaticDictionary&);

}  // namespace act::detail
