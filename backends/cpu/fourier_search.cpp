#include "backends/cpu/fourier_search.hpp"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <thread>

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
class Scanner final : public ViewSearch<Real> {
 public:
  explicit Scanner(AutomaticDictionary dictionary) : dictionary_(std::move(dictionary)) {}

  [[nodiscard]] const AutomaticDictionary& dictionary() const override { return dictionary_; }

  void run(std::span<const Scan<Real>> asked, ThreadPool& pool) override {
    const std::vector<Block>& blocks = dictionary_.blocks();
    if (tables_.empty()) {
      tables_.resize(blocks.size());
      scratch_.resize(pool.size());
      pool.for_each(blocks.size(),
                    [&](std::size_t i, int) { tables_[i].emplace(blocks[i], dictionary_.weights().data()); });
    }
    const std::span<const Scan<float>> scans = in_single(asked);
    // Enough residuals at a time to fill the lanes with frames of the widest block.
    const std::size_t together = std::clamp<std::size_t>(scans.size() / pool.size(), 1, max_lanes);
    const std::size_t groups = (scans.size() + together - 1) / together;
    // What the wide atoms score rules out most frames of the narrow ones. Their tasks are handed out first, and waiting
    // for those is quicker than waking the threads for a second loop.
    const std::size_t wide =
        std::ranges::count_if(blocks, [&](const Block& block) { return 4 * block.size >= blocks[0].size; });
    std::vector<std::atomic<std::size_t>> scanned(groups);
    pool.for_each(groups * blocks.size(), [&](std::size_t task, int worker) {
      if (!scratch_[worker]) scratch_[worker] = hwy::AllocateAligned<float>(scan_scratch_size(blocks.front()));
      const std::size_t block = task / groups, group = task % groups, first = group * together;
      while (block >= wide && scanned[group] < wide) std::this_thread::yield();
      scan_block(*tables_[block], scans.subspan(first, std::min(together, scans.size() - first)),
                 block < wide ? 0 : blocks[wide].first_cell, scratch_[worker].get());
      ++scanned[group];
    });
  }

 private:
  std::span<const Scan<float>> in_single(std::span<const Scan<float>> scans) { return scans; }

  std::span<const Scan<float>> in_single(std::span<const Scan<double>> scans) {
    singles_.clear();
    copies_.resize(scans.size());
    for (const Scan<double>& scan : scans) {
      const auto [re, im, length] = scan.residual;
      std::vector<float>& copy = copies_[singles_.size()];
      const Channels<double> channels = scan.all();
      copy.clear();
      for (int c = 0; c < channels.count; ++c) {
        copy.insert(copy.end(), channels[c].re, channels[c].re + length);
        if (im != nullptr) copy.insert(copy.end(), channels[c].im, channels[c].im + length);
      }
      copy.resize(copy.size() + residual_padding);
      const Residual<float> residual{copy.data(), im == nullptr ? nullptr : &copy[length], length};
      singles_.push_back({residual, scan.strips, scan.due, scan.chirped, scan.cells, scan.slot_weights,
                          scan.chirped_sizes, scan.channels, length, scan.wanted_share, scan.wanted_score});
    }
    return singles_;
  }

  AutomaticDictionary dictionary_;
  std::vector<std::optional<BlockTables>> tables_;  // built when they are first needed
  std::vector<hwy::AlignedFreeUniquePtr<float[]>> scratch_;
  std::vector<Scan<float>> singles_;
  std::vector<std::vector<float>> copies_;
};

template <class Real>
class FourierSearch final : public HostSearch<Real> {
 public:
  explicit FourierSearch(const AutomaticDictionary& dictionary) : scanner_(dictionary) {}

  [[nodiscard]] int cells() const override { return scanner_.dictionary().cells(); }

  void run(const Batch<Real>& batch, std::span<const int> windows, ThreadPool& pool) override {
    std::vector<Scan<Real>> scans;
    for (const int window : windows) scans.push_back(batch.scan(window));
    scanner_.run(scans, pool);
  }

  [[nodiscard]] std::unique_ptr<ViewSearch<Real>> of_views(const Problem& problem) const override {
    const ViewShape& shape = problem.tiling.views;
    return std::make_unique<Scanner<Real>>(AutomaticDictionary(problem.options, shape.longest, shape.hop));
  }

 private:
  Scanner<Real> scanner_;
};

}  // namespace

BlockTables::BlockTables(const Block& layout, const float* all_weights)
    : block(layout),
      weights(all_weights + layout.first_weight),
      lanes_are_rows(4 * layout.rows > 3 * groups_of(layout.rows) * max_lanes),
      rows_together(lanes_are_rows ? scan_lanes() : 1),
      windows(window_at(lanes_are_rows ? groups_of(layout.rows) * max_lanes : layout.rows)) {
  const auto window = [&](int row, int i) { return &windows[window_at(row) + std::size_t{2} * i * rows_together]; };
  for (int i = 0; i < block.size; ++i) {
    const double u = i - 0.5 * block.size;
    const double chirp_turns = -0.5 * block.chirp_step() * u * u;
    const Complex<double> next_row = phasor(chirp_turns);
    const double half_bin_turns = -0.5 * u / block.size;
    Complex<double> value =
        phasor(block.first_row * chirp_turns + half_bin_turns) * std::exp(-0.5 * square(u / block.width()));
    for (int row = 0; row < block.rows; ++row, value = value * next_row) {
      window(row, i)[0] = static_cast<float>(value.re);
      window(row, i)[rows_together] = static_cast<float>(value.im);
    }
  }
  const auto plain = [&](int i) {
    const float* at = window(block.plainest_row(), i);
    return Complex<float>{at[0], at[rows_together]};
  };
  const auto single = [](Complex<double> value) {
    return Complex<float>{static_cast<float>(value.re), static_cast<float>(value.im)};
  };
  for (int i = 0; i < block.size / 2; ++i) {
    plain_halves.emplace_back(plain(i), plain(i + block.size / 2));
    const unsigned quarter = std::bit_floor(static_cast<unsigned>(std::max(i, 1)));
    const Complex<double> once = phasor(0.25 - 0.25 * i / quarter);
    twiddles.push_back({single(once), single(once * once), single(once * once * once)});
  }
  for (int slot = 0; slot < block.slots; ++slot) {
    const int bin = block.bin(slot);
    output_of_slot.push_back(reversed_bits(bin, block.size));
    even_output_of_slot.push_back(reversed_bits(bin % 2 == 0 ? bin : -1 - bin, block.size));
  }
}

template <class Real>
std::unique_ptr<HostSearch<Real>> make_fourier_search(const AutomaticDictionary& dictionary) {
  return std::make_unique<FourierSearch<Real>>(dictionary);
}

template std::unique_ptr<HostSearch<float>> make_fourier_search(const AutomaticDictionary&);
template std::unique_ptr<HostSearch<double>> make_fourier_search(const AutomaticDictionary&);

}  // namespace act::detail
