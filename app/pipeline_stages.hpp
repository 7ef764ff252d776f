// The pipeline's three threads, and what passes between them.
#pragma once

#include "app/bounded_queue.hpp"
#include "app/excerpt.hpp"
#include "app/pipeline.hpp"
#include "app/window_order.hpp"

#include <act/plan.hpp>

#include <atomic>
#include <chrono>
#include <list>
#include <variant>

namespace act::app {

/// The plans used most lately.
class PlanCache {
 public:
  /// Options must be alike from call to call, but for the rate, the window and whether they are complex.
  std::shared_ptr<Plan> get(const Options& options);

 private:
  std::list<std::shared_ptr<Plan>> plans_;  ///< the latest first
};

namespace stage {

/// A job on its way through.
struct Ticket {
  explicit Ticket(const Job& described) : job(described) {}

  const Job& job;
  std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
  std::atomic<bool> dropped = false;  ///< it has failed, so reading it further is wasted
};

struct Opened {
  data::ResultInfo info;
  std::optional<double> duration;
  bool is_stream = false;
};

struct Samples {
  Blocks blocks;
  std::vector<std::vector<data::Gap>> gaps;  ///< in each block, counted from its first sample
};

struct Ended {
  std::vector<std::string> warnings;
};

struct Windows {
  std::vector<FittedWindow> windows;
  Progress progress;
};

struct Finished {
  data::ResultInfo info;
};

struct Failed {
  std::exception_ptr error;
};

template <class... Events>
struct Message {
  std::shared_ptr<Ticket> ticket;
  std::variant<Events...> event;
};

/// One job after another: Opened, any Samples, and Ended; or Failed at any point.
using ReadQueue = BoundedQueue<Message<Opened, Samples, Ended, Failed>>;
/// Likewise, but jobs interleave.
using FitQueue = BoundedQueue<Message<Opened, Windows, Finished, Failed>>;

/// Each returns when its work is done or the queue it fills is closed.
void read_jobs(std::span<const Job> jobs, const TransformSettings& settings, ReadQueue& out);
void fit_jobs(ReadQueue& in, const TransformSettings& settings, PlanCache& plans, FitQueue& out);
void write_jobs(FitQueue& in);

}  // namespace stage
}  // namespace act::app
