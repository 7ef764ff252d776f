// A session's three stages, which read, fit and write, and what passes between them.
#pragma once

#include <act/session.hpp>

#include <atomic>
#include <list>
#include <variant>

#include "core/pursuit/engine.hpp"
#include "core/session/bounded_queue.hpp"
#include "core/session/recording.hpp"
#include "core/session/window_order.hpp"

namespace act::detail {

class Route {
 public:
  explicit Route(Settings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }
  /// One of those used most lately, or a new one. Options differ only in rate, window and whether they are complex.
  /// Where the back end is left open and the CPU would fit that many `samples` before a GPU has started, it is taken.
  std::shared_ptr<Engine> engine_for(const Options& options, std::optional<double> samples = {});

  /// Without `overlapped` the stages run in turn on this thread, which is quicker for a short signal.
  void run(std::span<const Job> jobs, const OnProgress& progress, bool overlapped = true);

 private:
  Settings settings_;
  struct Kept {
    std::shared_ptr<Engine> engine;
    bool for_little_work;
  };
  std::list<Kept> engines_;  ///< the latest first
};

/// A job on its way through.
struct Ticket {
  Ticket(std::span<const Job> jobs, std::size_t place) : job(jobs[place]), number(place), count(jobs.size()) {}

  const Job& job;
  std::size_t number;
  std::size_t count;
  Stopwatch stopwatch;
  std::atomic<bool> dropped = false;  ///< it has failed, so reading it further is wasted
};

struct Opened {
  ResultInfo info;
  std::optional<double> duration;
  bool is_stream = false;
  std::optional<double> samples =
      {};  ///< in all the jobs, if each is like this one; unknown too where they lie on a GPU
};

/// Sent before a job opens, if that will take long.
struct Coming : Opened {};

struct Ended {
  std::vector<std::string> warnings;
};

struct Windows {
  std::vector<FittedWindow> windows;
  Progress progress;
};

struct Finished {
  ResultInfo info;
};

/// It is moved from stage to stage, outside any handler, so that only one thread holds the error at a time.
struct Failed {
  std::exception_ptr error;
};

template <class... Events>
struct Message {
  std::shared_ptr<Ticket> ticket;
  std::variant<Events...> event;
};

/// One job after another: Opened, any Pieces, and Ended; or Failed at any point.
using ReadQueue = BoundedQueue<Message<Coming, Opened, Piece, Ended, Failed>>;
/// Likewise, but jobs interleave.
using FitQueue = BoundedQueue<Message<Opened, Windows, Finished, Failed>>;

/// Returns when its work is done or the queue that it fills is closed.
void fit_jobs(ReadQueue& in, Route& route, FitQueue& out);

}  // namespace act::detail
