#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>

#include "core/pursuit/backend.hpp"
#include "core/stopwatch.hpp"

namespace act::detail {

/// What a batch yields: windows and their atoms. Those of views come in parts, or as fits if not to be reported.
struct Yield {
  Result result;
  std::vector<Fitted> fits;
  std::vector<Result> reports;
};

/// Batches that are under way, in the order in which they began. It outlives none of them.
class Pending {
 public:
  Pending() = default;
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;
  ~Pending() { wait(); }

  /// Until at most `left` are unfinished.
  void wait(std::size_t left = 0) const;
  void wait_for_oldest() const {
    if (!batches_.empty()) batches_.front().wait();
  }
  /// The oldest, if it has finished. Throws what it threw.
  std::optional<Yield> take();

  BusyClock clock;

 private:
  friend class Engine;
  std::deque<std::future<Yield>> batches_;
};

/// Runs the transform's loop on any number of independent windows or views, a batch at a time on each lane.
/// With several lanes a call returns once its last batch is queued, so the caller prepares more meanwhile.
class Engine {
 public:
  explicit Engine(const Options& options);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const std::string& hardware() const { return built_.hardware; }
  [[nodiscard]] std::size_t lanes() const { return lanes_.size(); }
  /// How many batches a caller with more to come should prepare at a time.
  [[nodiscard]] std::size_t batches_at_once() const { return (lanes_.size() + 3) / 4; }
  [[nodiscard]] std::size_t views_a_batch();

  /// `device` is the GPU that holds the samples, or -1. `awaited` says that the caller has nothing else to do.
  void fit(std::span<const WindowTask> tasks, int device, bool awaited, Pending& pending);
  void pursue(std::span<const ViewTask> tasks, bool report, bool awaited, Pending& pending);
  /// Takes back what `fit` yielded. Fresh memory for each batch would cost more than a GPU's fit.
  void recycle(Result&& spent);

 private:
  /// A back end, and what it keeps from batch to batch.
  struct Lane {
    Backend* windows;
    std::unique_ptr<ViewBackend> views;
    ViewWork work;
    bool busy = false;
  };
  /// Frees the lane when it is let go.
  using Lease = std::unique_ptr<Lane, std::function<void(Lane*)>>;

  Lease lease_in_turn();
  template <class Work>
  void start(Work work, bool on_this_thread, Pending& pending);

  Problem problem_;
  BuiltBackend built_;
  std::vector<Lane> lanes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t turns_ = 0;
  std::uint64_t served_ = 0;
  std::vector<std::vector<Atom>> spare_atoms_;
};

/// Throws OptionError unless the samples are of the kind, real or complex, that the options state.
void check_sample_type(const Options& options, const SignalView& samples);

}  // namespace act::detail
