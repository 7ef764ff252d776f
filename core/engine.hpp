#pragma once

#include <functional>

#include "core/backend.hpp"
#include "core/thread_pool.hpp"

namespace act::detail {

/// Runs the transform's loop on any number of independent windows.
class Engine {
 public:
  /// Receives the fits of consecutive windows from number `first` on. Calls come one at a time, in order.
  using Sink = std::function<void(std::size_t first, const Result& fits)>;

  explicit Engine(const Options& options);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const std::string& hardware() const { return lanes_.hardware; }
  /// How many windows keep every lane busy.
  [[nodiscard]] std::size_t appetite() const { return problem_.options.batch * lanes_.backends.size(); }
  /// For work on the host between fits.
  [[nodiscard]] ThreadPool& pool() { return pool_; }

  /// `device` is the GPU that holds the samples, or -1.
  void fit(std::span<const WindowInput> windows, int device, const Sink& sink);

 private:
  Problem problem_;
  Lanes lanes_;
  std::vector<Result> fits_;  // one for each lane, kept for their memory
  ThreadPool lane_threads_;
  ThreadPool pool_;
  int steps_;
};

/// Throws OptionError unless the samples are of the kind, real or complex, that the options state.
void check_sample_type(const Options& options, const SignalView& samples);

}  // namespace act::detail
