#include "core/engine.hpp"

#include <act/error.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "core/settings.hpp"

namespace act::detail {
namespace {

/// Asking whether any window is still active stalls a GPU, so it is asked only this often.
constexpr int steps_between_checks = 16;

void run_loop(Backend& backend, std::span<const WindowInput> windows, bool in_device_memory, int steps, Result& fits) {
  backend.load(windows, in_device_memory);
  for (int step = 0; step < steps; ++step) {
    if (step > 0 && step % steps_between_checks == 0 && !backend.any_active()) break;
    backend.search();
    backend.refine();
    backend.subtract();
  }
  fits.atoms.clear();
  fits.windows.clear();
  fits.timing = {};
  backend.read(fits);
}

Problem pose(const Options& options) {
  const Options full = resolved(options);
  return {full, make_dictionary(full)};
}

/// Lets lanes deliver their batches in order, and frees those that wait if one fails.
class Turnstile {
 public:
  bool wait_for(std::size_t turn) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failed_ || turn_ == turn; });
    return !failed_;
  }

  void pass(bool succeeded) {
    const std::lock_guard lock(mutex_);
    ++turn_;
    failed_ = failed_ || !succeeded;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t turn_ = 0;
  bool failed_ = false;
};

}  // namespace

Engine::Engine(const Options& options)
    : problem_(pose(options)),
      lanes_(make_lanes(problem_)),
      fits_(lanes_.backends.size()),
      lane_threads_(static_cast<int>(lanes_.backends.size())),
      pool_(problem_.options.threads),
      steps_(fit_settings<float>(problem_.options).capacity()) {
  problem_.options.backend = lanes_.name;
  problem_.options.batch = lanes_.backends.front()->capacity();
}

void Engine::fit(std::span<const WindowInput> windows, int device, const Sink& sink) {
  const auto can_read = [device](const auto& backend) { return device < 0 || backend->device() == device; };
  if (!std::all_of(lanes_.backends.begin(), lanes_.backends.end(), can_read)) {
    throw OptionError(fmt::format("samples on GPU {} need the cuda back end with that device alone", device));
  }
  const std::size_t batch = problem_.options.batch;
  Turnstile turnstile;
  lane_threads_.for_each((windows.size() + batch - 1) / batch, [&](std::size_t turn, int lane) {
    const std::size_t first = turn * batch;
    try {
      const auto part = windows.subspan(first, std::min(batch, windows.size() - first));
      run_loop(*lanes_.backends[lane], part, device >= 0, steps_, fits_[lane]);
      if (turnstile.wait_for(turn)) sink(first, fits_[lane]);
    } catch (...) {
      turnstile.pass(false);
      throw;
    }
    turnstile.pass(true);
  });
}

void check_sample_type(const Options& options, const SignalView& samples) {
  if (samples.is_complex() == options.complex) return;
  throw OptionError(options.complex ? "the plan is for complex samples, but these are real"
                                    : "these samples are complex, but the plan is for real ones");
}

}  // namespace act::detail
