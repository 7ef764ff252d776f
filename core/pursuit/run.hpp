#pragma once

#include <deque>
#include <optional>

#include "core/condition/band_filter.hpp"
#include "core/condition/local_trend.hpp"
#include "core/condition/noise_floor.hpp"
#include "core/pursuit/tile.hpp"
#include "core/pursuit/tiling.hpp"

namespace act::detail {

/// One thread's means of turning samples into tiles.
struct Conditioner {
  Conditioner(const Options& options, const Tiling& tiling);

  Taper taper;  ///< of the local trend
  Fourier fourier;
  std::optional<BandFilter> band;
  std::vector<NoiseFloor> noise;
};

/// A group's samples with no gap common to all its channels, from their arrival until they are fitted. Each step waits
/// for every sample that it could ever depend on, so nothing depends on when they arrive.
class Run {
 public:
  Run(const Options& options, const Tiling& tiling, const RunPlace& place)
      : options_(options), tiling_(tiling), place_(place), planes_(options.complex ? 2 : 1), raw_(options.group) {}

  /// As many for each of the group's channels, of which one at least is finite at a time. For windows that are fitted
  /// alone they may all be `lent`, one after another in memory.
  void append(std::span<const SignalView> members, bool lent);
  /// The same for one channel. The values are copied by `gather`, which any thread may do.
  void adopt(std::vector<double> values);
  void gather(int threads = 1);
  void close() { closed_ = true; }
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] bool done() const { return closed_ && next_row_ >= tiling_.rows_in(length_); }
  [[nodiscard]] const RunPlace& place() const { return place_; }
  [[nodiscard]] std::int64_t length() const { return length_; }

  /// For windows that are fitted alone: appends those that are ready.
  void list_windows(std::vector<WindowTask>& tasks);

  /// Otherwise: makes room for the tiles that are ready, and returns their numbers from first to before last.
  std::pair<std::int64_t, std::int64_t> add_tiles();
  /// Threads may take different tiles through each of these at once, the second after the first is done for all.
  void condition(std::int64_t tile, Conditioner& tools);
  void estimate_noise(std::int64_t tile, const Conditioner& tools);
  /// Appends the views that are ready.
  void list_views(const Level& level, std::vector<ViewTask>& tasks);

  /// Lets go of what only the listed views needed.
  void forget();

 private:
  /// Leaves new values unset, so that the threads that fill them share the cost of fresh memory.
  template <class T>
  struct Unset : std::allocator<T> {
    static void construct(T* /*place*/) {}
  };
  using Values = std::vector<double, Unset<double>>;

  struct Held {
    std::shared_ptr<Tile> tile = std::make_shared<Tile>();
    std::vector<NoiseFloor::Frames> frames;
    Patterns patterns;
  };

  [[nodiscard]] std::int64_t tile_count() const { return first_tile_ + static_cast<std::int64_t>(tiles_.size()); }
  [[nodiscard]] std::shared_ptr<const Tile> tile_at(std::int64_t number) const;
  [[nodiscard]] std::int64_t start_of_row(std::int64_t row) const;
  [[nodiscard]] const double* at(int member, std::int64_t sample) const {
    return &raw_[member][(sample - base_) * planes_];
  }
  [[nodiscard]] Sample trend_at(int member, std::int64_t sample, const Conditioner& tools) const;
  void find_trends(int member, Tile& tile, const Conditioner& tools) const;
  [[nodiscard]] Samples detrended(int member, const Tile& tile, std::int64_t first, std::int64_t last) const;
  void leave_out_stuck(Tile& tile, std::span<Samples> arounds, std::int64_t before) const;

  const Options& options_;
  const Tiling& tiling_;
  RunPlace place_;
  int planes_;
  std::vector<Values> raw_;  // for each channel
  std::vector<std::vector<double>> adopted_;
  bool closed_ = false;
  std::int64_t length_ = 0;
  std::int64_t base_ = 0;  // the first sample still held
  SignalView lent_;        // begins at the first sample
  std::int64_t first_tile_ = 0;
  std::deque<Held> tiles_;
  std::int64_t next_row_ = 0;  // the first that has not been listed
};

}  // namespace act::detail
