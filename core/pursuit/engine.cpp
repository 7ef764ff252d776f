#include "core/pursuit/engine.hpp"

#include <act/error.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "core/pursuit/fit_settings.hpp"
#include "core/pursuit/report.hpp"
#include "core/pursuit/shared_report.hpp"

namespace act::detail {
namespace {

/// Asking whether any window is still active stalls a GPU, so it is asked only this often.
constexpr int steps_between_checks = 16;

Report run_loop(Backend& backend, std::span<const WindowInput> windows, bool in_device_memory, int steps) {
  backend.load(windows, in_device_memory);
  for (int step = 0; step < steps; ++step) {
    if (step > 0 && step % steps_between_checks == 0 && !backend.any_active()) break;
    backend.search();
    backend.advance();
  }
  return backend.read();
}

void run_loop(ViewBackend& backend, const ViewWork& work, std::span<Fitted> fits, Timing& timing) {
  backend.load(work);
  for (const auto& [first, count] : {std::pair{std::size_t{0}, work.first_pass}, {work.first_pass, fits.size()}}) {
    if (count == 0) continue;
    backend.open(first, count);
    backend.advance();
    while (backend.any_active()) {
      for (int searches = 0; searches < backend.searches_between_checks(); ++searches) {
        backend.search();
        backend.advance();
      }
    }
    backend.close();
  }
  backend.read(fits, timing);
}

}  // namespace

void Pending::wait(std::size_t left) const {
  for (std::size_t i = 0; i + left < batches_.size(); ++i) batches_[i].wait();
}

std::optional<Yield> Pending::take() {
  if (batches_.empty() || batches_.front().wait_for(std::chrono::seconds(0)) != std::future_status::ready) return {};
  std::future<Yield> oldest = std::move(batches_.front());
  batches_.pop_front();
  return oldest.get();
}

Engine::Engine(const Options& options) : problem_(options), built_(build_backend(problem_)) {
  problem_.options.backend = built_.name;
  problem_.options.batch = built_.lanes.front()->capacity();
  for (const auto& backend : built_.lanes) lanes_.push_back({backend.get(), nullptr, {}});
}

std::size_t Engine::views_a_batch() {
  for (Lane& lane : lanes_) {
    if (!lane.views) lane.views = lane.windows->make_view_backend();
  }
  // The first pass has a view more than the second.
  return lanes_.front().views->capacity() - 1;
}

Engine::Lease Engine::lease_in_turn() {
  std::unique_lock lock(mutex_);
  const std::uint64_t turn = turns_++;
  auto lane = lanes_.begin();
  changed_.wait(
      lock, [&] { return turn == served_ && (lane = std::ranges::find(lanes_, false, &Lane::busy)) != lanes_.end(); });
  lane->busy = true;
  ++served_;
  changed_.notify_all();
  return {&*lane, [this](Lane* freed) {
            const std::lock_guard held(mutex_);
            freed->busy = false;
            changed_.notify_all();
          }};
}

template <class Work>
void Engine::start(Work work, bool on_this_thread, Pending& pending) {
  const auto batch = std::make_shared<std::packaged_task<Yield()>>(
      [this, run = std::move(work), busy = pending.clock.begin()]() mutable {
        // All is let go before the batch is seen to have finished.
        const auto ends = std::move(busy);
        return Work(std::move(run))(lease_in_turn());
      });
  pending.batches_.push_back(batch->get_future());
  if (on_this_thread || lanes_.size() == 1) return (*batch)();
  problem_.pool.spawn([batch] { (*batch)(); });
}

void Engine::fit(std::span<const WindowTask> tasks, int device, bool awaited, Pending& pending) {
  const auto can_read = [device](const Lane& lane) { return device < 0 || lane.windows->device() == device; };
  if (!std::all_of(lanes_.begin(), lanes_.end(), can_read)) {
    throw OptionError(fmt::format("samples on GPU {} need the cuda back end with that device alone", device));
  }
  while (!tasks.empty()) {
    const auto part = tasks.first(std::min(problem_.options.batch, tasks.size()));
    tasks = tasks.subspan(part.size());
    std::vector<Atom> room;
    if (!spare_atoms_.empty()) {
      room = std::move(spare_atoms_.back());
      spare_atoms_.pop_back();
    }
    auto work = [this, device, windows = std::vector(part.begin(), part.end()),
                 atoms = std::move(room)](Lease lane) mutable {
      std::vector<WindowInput> inputs(windows.size());
      std::ranges::transform(windows, inputs.begin(), &WindowTask::input);
      Yield yield;
      yield.result.atoms = std::move(atoms);
      if (problem_.tiling.rationed) yield.result.atoms.reserve(windows.size() * problem_.options.order);
      const int steps = fit_settings<float>(problem_.options).capacity();
      const Report report = run_loop(*lane->windows, inputs, device >= 0, steps);
      lane.reset();
      report(yield.result);
      place_windows(problem_.options, windows, yield.result);
      return yield;
    };
    // Many batches wait for a lane, so that none idles while the caller prepares more.
    pending.wait(3 * lanes_.size());
    start(std::move(work), awaited && tasks.empty(), pending);
  }
}

void Engine::recycle(Result&& spent) {
  spent.atoms.clear();
  spare_atoms_.push_back(std::move(spent.atoms));
}

void Engine::pursue(std::span<const ViewTask> tasks, bool report, bool awaited, Pending& pending) {
  // What nothing follows is spread over the free lanes. Small batches that wait for a lane would only end later.
  const std::size_t free = awaited ? lanes_.size() - std::min(pending.batches_.size(), lanes_.size()) : 0;
  const std::vector<std::size_t> firsts =
      cut_into_batches(tasks, views_a_batch() + 1, std::max(free, batches_at_once()));
  for (std::size_t i = 1; i < firsts.size(); ++i) {
    const auto part = tasks.subspan(firsts[i - 1], firsts[i] - firsts[i - 1]);
    auto work = [this, report, views = std::vector(part.begin(), part.end())](Lease lane) {
      Yield yield{{}, std::vector<Fitted>(views.size()), {}};
      lane->work.lay_out(problem_.tiling, views);
      run_loop(*lane->views, lane->work, yield.fits, yield.result.timing);
      lane.reset();
      if (!report) return yield;
      yield.reports = report_fits(problem_, views, [&](std::size_t v) -> const Fitted& { return yield.fits[v]; });
      yield.fits.clear();
      return yield;
    };
    // These hold far more memory than batches of windows, and take longer, so few wait.
    pending.wait(lanes_.size() + batches_at_once());
    // With earlier batches under way, the caller has their results to pass on.
    start(std::move(work), awaited && i + 1 == firsts.size() && pending.batches_.empty(), pending);
  }
}

void check_sample_type(const Options& options, const SignalView& samples) {
  if (samples.is_complex() == options.complex) return;
  throw OptionError(options.complex ? "the plan is for complex samples, but these are real"
                                    : "these samples are complex, but the plan is for real ones");
}

}  // namespace act::detail
