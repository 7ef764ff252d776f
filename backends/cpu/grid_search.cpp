#include "backends/cpu/grid_search.hpp"

#include <hwy/aligned_allocator.h>

#include <algorithm>

#include "backends/cpu/vector_kernels.hpp"
#include "core/dictionary/folded_grid.hpp"

namespace act::detail {
namespace {

/// Runs `parts` searches on each window, and keeps the best that any of them returns.
template <class Real, class Part>
void search_in_parts(const Batch<Real>& batch, std::span<const int> windows, std::size_t parts, ThreadPool& pool,
                     const Part& search_part) {
  std::vector<Candidate> found(windows.size() * parts);
  // Part by part, so that its tables stay in the cache from one window to the next.
  pool.for_each(found.size(), [&](std::size_t task, int worker) {
    const std::size_t i = task % windows.size(), part = task / windows.size();
    found[i * parts + part] = search_part(batch.residual(windows[i], batch.settings.window), part, worker);
  });
  for (std::size_t i = 0; i < windows.size(); ++i) {
    *batch.cells_of(windows[i]) = *std::max_element(&found[i * parts], &found[i * parts] + parts);
  }
}

template <class Real>
class DirectSearch final : public HostSearch<Real> {
 public:
  explicit DirectSearch(const GridDictionary& dictionary) : dictionary_(dictionary) {}

  void run(const Batch<Real>& batch, std::span<const int> windows, ThreadPool& pool) override {
    const std::size_t parts = pool.size();
    search_in_parts(batch, windows, parts, pool, [&](const Residual<Real>& residual, std::size_t part, int) {
      Candidate best = 0;
      for (auto atom = static_cast<std::uint32_t>(part); atom < dictionary_.size(); atom += parts) {
        const float score = grid_score(HostTeam<Real>{{}, &kernels_}, residual, batch.layout.grid.shape(atom),
                                       dictionary_.limits(), batch.settings.zero_phase);
        best = std::max(best, make_candidate(score, atom));
      }
      return best;
    });
  }

 private:
  const GridDictionary& dictionary_;
  HostKernels<Real> kernels_ = vector_kernels<Real>();
};

template <class Real>
class ProductSearch final : public HostSearch<Real> {
 public:
  ProductSearch(const GridDictionary& dictionary, FoldedGrid grid, int threads)
      : grid_(std::move(grid)),
        planes_(dictionary.is_complex() ? 2 : 1),
        strips_(grid_.rows.size() / tile_rows),
        panels_(grid_.columns.size() / tile_columns),
        strip_size_(static_cast<std::size_t>(grid_.length) * planes_ * tile_rows),
        panel_size_(static_cast<std::size_t>(grid_.length) * planes_ * tile_columns),
        tile_weights_(tile_scores * (grid_.products - 1)),
        lengths_(strips_),
        envelopes_(strips_ * grid_.length * tile_rows),
        factors_(hwy::AllocateAligned<Real>(grid_.offsets.size() * panels_ * grid_.products * panel_size_)),
        weights_(hwy::AllocateAligned<Real>(strips_ * panels_ * tile_weights_)),
        parts_(threads, std::vector<Real>(2 * strips_per_task * strip_size_)) {
    if (!factors_ || !weights_) throw std::bad_alloc();
    ThreadPool pool(threads);
    pool.for_each(grid_.offsets.size() * panels_, [&](std::size_t panel, int) { fill_factors(panel); });
    pool.for_each(strips_, [&](std::size_t strip, int) { fill_strip(dictionary, strip); });
  }

  void run(const Batch<Real>& batch, std::span<const int> windows, ThreadPool& pool) override {
    const std::size_t tasks = (strips_ + strips_per_task - 1) / strips_per_task;
    search_in_parts(batch, windows, tasks, pool, [&](const Residual<Real>& residual, std::size_t task, int worker) {
      const std::size_t first = task * strips_per_task;
      return search_strips(residual, first, std::min(strips_per_task, strips_ - first), parts_[worker].data());
    });
  }

 private:
  static constexpr int tile_scores = 2 * tile_rows * tile_columns;
  static constexpr std::size_t strips_per_task = 4;  // each panel of factors serves these while it is in cache

  /// The atom at a place in a tile's scores.
  [[nodiscard]] std::uint32_t atom_at(std::size_t strip, std::size_t panel, int place) const {
    const int line = place / tile_columns;
    const std::uint32_t row = grid_.rows[strip * tile_rows + line / 2].index;
    const std::uint32_t column = grid_.columns[panel * tile_columns + place % tile_columns].index[line % 2];
    return row == no_atom || column == no_atom ? no_atom : row + column;
  }

  /// Panels are counted on from one offset to the next.
  void fill_factors(std::size_t panel) {
    Real* out = &factors_[panel * grid_.products * panel_size_];
    const FoldedColumn* columns = &grid_.columns[panel % panels_ * tile_columns];
    const double offset = grid_.offsets[panel / panels_];
    for (int product = 0; product < grid_.products; ++product) {
      for (int term = 0; term < grid_.length * planes_; ++term) {
        const int u = term / planes_;
        const bool imaginary = term % planes_ == 1;
        for (const FoldedColumn& column : std::span(columns, tile_columns)) {
          *out++ = static_cast<Real>(grid_.paired ? column.factor(product, u, imaginary)
                                                  : column.side_factor(product, u, offset, imaginary));
        }
      }
    }
  }

  void fill_strip(const GridDictionary& dictionary, std::size_t strip) {
    for (int r = 0; r < tile_rows; ++r) {
      const FoldedRow& row = grid_.rows[strip * tile_rows + r];
      lengths_[strip] = {std::max(lengths_[strip].after, row.lengths.after),
                         std::max(lengths_[strip].before, row.lengths.before)};
      for (int u = 0; u < row.length(); ++u) {
        const auto at = [&](int from) {
          return static_cast<Real>(std::exp(-0.5 * square((from - grid_.offsets[row.offset]) / row.width)));
        };
        envelopes_[(strip * grid_.length + u) * tile_rows + r] = {at(u), at(-u)};
      }
    }
    const HostKernels<Real> kernels = vector_kernels<Real>();
    std::vector<Real> silence(dictionary.window() + residual_padding);
    const Residual<Real> window{silence.data(), nullptr, static_cast<int>(dictionary.window())};
    const GridLayout layout = dictionary.layout().grid;
    const int terms = grid_.products - 1;
    for (std::size_t panel = 0; panel < panels_; ++panel) {
      Real* tile = &weights_[(strip * panels_ + panel) * tile_weights_];
      for (int place = 0; place < tile_scores; ++place) {
        const std::uint32_t atom = atom_at(strip, panel, place);
        GridWeights<Real> weights{};
        if (atom != no_atom && dictionary.limits().contain(layout.shape(atom))) {
          weights = GridWeights<Real>::of(kernels.sums(window, layout.shape(atom).as<Real>(), reach<Real>),
                                          planes_ == 2, terms == 1);
        }
        const Real values[3] = {weights.cosine, weights.cross, weights.sine};
        for (int term = 0; term < terms; ++term) {
          tile[(place / tile_columns * terms + term) * tile_columns + place % tile_columns] = values[term];
        }
      }
    }
  }

  void fold_strip(const Residual<Real>& residual, std::size_t strip, Real* even, Real* odd) const {
    const auto* envelopes = &envelopes_[strip * grid_.length * tile_rows];
    const int length = std::max(lengths_[strip].after, lengths_[strip].before);
    for (int plane = 0; plane < planes_; ++plane) {
      const Real* samples = plane == 0 ? residual.re : residual.im;
      if (plane == 1 && grid_.paired) std::swap(even, odd);
      for (int r = 0; r < tile_rows; ++r) {
        const int centre = grid_.rows[strip * tile_rows + r].centre;
        for (int u = 0; u < length; ++u) {
          const Sides<Real> sides = sides_at(samples, residual.length, centre, u);
          const Real after = sides.after * envelopes[u * tile_rows + r].after;
          const Real before = sides.before * envelopes[u * tile_rows + r].before;
          const int at = (u * planes_ + plane) * tile_rows + r;
          even[at] = grid_.paired ? after + before : after;
          odd[at] = grid_.paired ? after - before : before;
        }
      }
    }
  }

  Candidate search_strips(const Residual<Real>& residual, std::size_t first, std::size_t count, Real* parts) const {
    const auto even = [&](std::size_t i) { return parts + 2 * i * strip_size_; };
    for (std::size_t i = 0; i < count; ++i) fold_strip(residual, first + i, even(i), even(i) + strip_size_);
    Candidate best = 0;
    Real scores[tile_scores];
    for (std::size_t panel = 0; panel < panels_; ++panel) {
      for (std::size_t strip = first; strip < first + count; ++strip) {
        const Real* strip_even = even(strip - first);
        const GridTile<Real> tile{
            strip_even,
            strip_even + strip_size_,
            &factors_[(grid_.rows[strip * tile_rows].offset * panels_ + panel) * grid_.products * panel_size_],
            panel_size_,
            &weights_[(strip * panels_ + panel) * tile_weights_],
            {lengths_[strip].after * planes_, lengths_[strip].before * planes_},
            grid_.products};
        const Real top = score_tile(tile, scores);
        if (!(top > 0) || static_cast<float>(top) < score_of(best)) continue;
        for (int place = 0; place < tile_scores; ++place) {
          if (scores[place] == top)
            best = std::max(best, make_candidate(static_cast<float>(top), atom_at(strip, panel, place)));
        }
      }
    }
    return best;
  }

  FoldedGrid grid_;
  int planes_;
  std::size_t strips_;  // of tile_rows rows
  std::size_t panels_;  // of tile_columns columns
  std::size_t strip_size_;
  std::size_t panel_size_;
  std::size_t tile_weights_;
  std::vector<Sides<int>> lengths_;  // the longest in each strip
  std::vector<Sides<Real>> envelopes_;
  hwy::AlignedFreeUniquePtr<Real[]> factors_;
  hwy::AlignedFreeUniquePtr<Real[]> weights_;
  std::vector<std::vector<Real>> parts_;  // each thread's even and odd parts
};

}  // namespace

template <class Real>
std::unique_ptr<HostSearch<Real>> make_grid_search(const GridDictionary& dictionary, int threads) {
  std::optional<FoldedGrid> folded = fold_grid(dictionary, reach<Real>, tile_rows, tile_columns);
  if (!folded) return std::make_unique<DirectSearch<Real>>(dictionary);
  return std::make_unique<ProductSearch<Real>>(dictionary, std::move(*folded), threads);
}

template std::unique_ptr<HostSearch<float>> make_grid_search(const GridDictionary&, int);
template std::unique_ptr<HostSearch<double>> make_grid_search(const GridDictionary&, int);

}  // namespace act::detail
