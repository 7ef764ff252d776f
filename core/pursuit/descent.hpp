#pragma once

#include <deque>
#include <map>

#include "core/pursuit/engine.hpp"
#include "core/pursuit/level_search.hpp"
#include "core/spool.hpp"

namespace act::detail {

/// Meets a count of atoms or an SNR for whole channels, in sweeps at falling levels. Each sweep carries on from the
/// last one's atoms. Between sweeps the tiles and atoms lie in spools, so memory does not grow with the length.
class Descent {
 public:
  explicit Descent(Engine& engine) : engine_(engine) {}

  /// Keeps the tasks' tiles. Those of one channel come in order.
  void store(std::span<const ViewTask> tasks);
  /// Fits the stored channels that are complete. `pulse` is called between batches.
  void run(const std::function<bool(std::uint32_t channel)>& is_complete, const std::function<void()>& pulse,
           Timing& timing);
  /// Some of the fitted windows, in parts, in the order in which they were stored.
  std::vector<Result> report();

 private:
  struct Fits {
    std::shared_ptr<Spool> spool;
    std::uint64_t first = 0;  ///< where the first view's begins, and the last one's
    std::uint64_t last = 0;
    std::uint64_t end = 0;
  };

  /// Consecutive views of one run.
  struct Chunk {
    RunPlace run;
    std::size_t views = 0;
    std::shared_ptr<Spool> tiles;
    std::uint64_t tiles_at = 0;
    std::uint64_t tiles_end = 0;
    Fits fits;
    Fits newer;  ///< from the sweep that is under way
    const Chunk* before = nullptr;
    const Chunk* after = nullptr;
  };

  /// The tasks point into each chunk's fits, which have a neighbour's at each end.
  struct Loaded {
    std::vector<ViewTask> tasks;
    std::vector<std::vector<Fitted>> fits;
  };

  struct Channel {
    std::size_t chunks = 0;
    double loudest = 0;
    std::optional<LevelSearch> search;
    std::uint64_t weakest_kept = 0;  ///< the rank below which the next sweep drops atoms
    Totals totals;
  };

  [[nodiscard]] bool is_active(const Chunk& chunk) const { return !channels_.at(chunk.run.channel).search->done(); }
  [[nodiscard]] static std::vector<Fitted> fits_of(const Chunk& chunk);
  [[nodiscard]] std::size_t views_at_once() const { return engine_.views_a_batch() * engine_.lanes(); }
  [[nodiscard]] std::vector<Fitted> load(const Chunk& chunk, std::span<ViewTask> tasks) const;
  [[nodiscard]] Loaded load(std::span<Chunk* const> chunks) const;
  void choose_dropped(std::span<const Chunk> chunks);
  void sweep(std::span<Chunk> chunks, const std::function<void()>& pulse, Timing& timing);

  Engine& engine_;
  std::shared_ptr<Spool> tiles_;
  std::map<std::uint32_t, Channel> channels_;
  std::vector<Chunk> stored_;
  std::deque<Chunk> fitted_;
};

}  // namespace act::detail
