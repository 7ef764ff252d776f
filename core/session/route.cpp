#include "core/session/route.hpp"

#include <act/error.hpp>

#include <algorithm>
#include <future>
#include <map>

#include "core/samples.hpp"

namespace act::detail {
namespace {

/// What a message costs beside its rows, so that a run of tiny ones is bounded too.
constexpr std::size_t message_bytes = 4096;

/// Whether the back end is left open, and the CPU would be done before a GPU has started.
bool is_quicker_on_the_cpu(const Options& options, double samples) {
  if (options.backend != "auto" || !options.devices.empty() || options.dictionary) return false;
  const bool by_order = !options.has_recording_stop() && !options.stop_at_noise && !options.snr;
  double seconds = tuning::core_seconds_a_sample[static_cast<int>(options.effort)];
  if (options.grid) seconds += tuning::core_seconds_a_grid_atom * static_cast<double>(options.grid->size());
  seconds *= by_order ? std::max(options.order / 10.0, 0.5) : tuning::cost_of_other_stops;
  // A view is one thread's work.
  const double views = samples / static_cast<double>(4 * options.window);
  return seconds * samples / std::clamp<double>(views, 1, options.threads) < tuning::gpu_start_seconds;
}

Opened opening_of(const Recording& recording, std::size_t jobs) {
  Opened opened{recording.info(), recording.duration(), recording.is_stream()};
  if (opened.duration && !recording.is_on_gpu()) {
    opened.samples = 0;
    for (const ResultChannel& channel : opened.info.channels) {
      *opened.samples += *opened.duration * channel.rate * static_cast<double>(jobs);
    }
  }
  return opened;
}

/// Returns false once nobody listens.
bool read_job(const std::shared_ptr<Ticket>& ticket, const Settings& settings, ReadQueue& out) {
  Recording recording(ticket->job.open_source, settings, true, {}, [&](const Recording& early) {
    out.push({ticket, Coming{opening_of(early, ticket->count)}}, message_bytes);
  });
  if (!out.push({ticket, opening_of(recording, ticket->count)}, message_bytes)) return false;
  for (Piece piece; !ticket->dropped && recording.read(piece); piece = {}) {
    if (settings.options.shared == Sharing::none) piece.lost = recording.skip_gap();
    std::size_t bytes = message_bytes + std::span(piece.views).size_bytes();
    for (const std::vector<double>& block : piece.blocks) bytes += block.capacity() * sizeof(double);
    // Here the samples are still in the cache.
    piece.is_finite = !piece.blocks.empty() && std::ranges::all_of(piece.blocks, all_finite);
    if (!out.push({ticket, std::move(piece)}, bytes)) return false;
  }
  return out.push({ticket, Ended{recording.warnings()}}, message_bytes);
}

void write_windows(std::span<const FittedWindow> windows, Sink& sink) {
  // Pieces that stay in the cache are faster than a GPU's whole batch at once.
  constexpr std::size_t piece = 512;
  for (std::size_t first = 0; first < windows.size(); first += piece) {
    sink.write(gather(windows.subspan(first, std::min(piece, windows.size() - first))));
  }
}

void read_jobs(std::span<const Job> jobs, const Settings& settings, ReadQueue& out) {
  for (std::size_t number = 0; number < jobs.size(); ++number) {
    const auto ticket = std::make_shared<Ticket>(jobs, number);
    Failed failed;
    try {
      if (!read_job(ticket, settings, out)) return;
    } catch (const std::exception&) {
      failed.error = std::current_exception();
    }
    if (failed.error && !out.push({ticket, std::move(failed)}, message_bytes)) return;
  }
}

void write_jobs(FitQueue& in, const OnProgress& progress) {
  std::map<const Job*, std::unique_ptr<Sink>> sinks;
  while (const auto message = in.pop()) {
    Ticket& ticket = *message->ticket;
    if (ticket.dropped) continue;
    const Job& job = ticket.job;
    const auto* windows = std::get_if<Windows>(&message->event);
    const auto* finished = std::get_if<Finished>(&message->event);
    try {
      if (const auto* failed = std::get_if<Failed>(&message->event)) std::rethrow_exception(failed->error);
      if (const auto* opened = std::get_if<Opened>(&message->event)) {
        (sinks[&job] = job.open_sink())->begin(opened->info);
      }
      if (windows != nullptr) write_windows(windows->windows, *sinks.at(&job));
      if (finished != nullptr) sinks.extract(&job).mapped()->commit(finished->info);
    } catch (const std::exception& error) {
      ticket.dropped = true;
      sinks.erase(&job);
      if (!job.failed) throw;
      job.failed(error);
      continue;
    }
    if (windows != nullptr && progress && !progress(windows->progress)) throw Cancelled();
    if (finished != nullptr && job.done) job.done(finished->info);
  }
}

}  // namespace

std::shared_ptr<Engine> Route::engine_for(const Options& options, std::optional<double> samples) {
  constexpr std::size_t most_kept = 6;
  const bool is_little = samples && is_quicker_on_the_cpu(resolved(options), *samples);
  const auto found = std::find_if(engines_.begin(), engines_.end(), [&](const Kept& kept) {
    const Options& other = kept.engine->problem().options;
    return other.rate == options.rate && other.complex == options.complex && other.window == options.window &&
           other.group == options.group && (is_little || !kept.for_little_work);
  });
  if (found != engines_.end()) {
    engines_.splice(engines_.begin(), engines_, found);
  } else {
    // One that is in use is kept, or asking for it again would build a second.
    for (auto kept = engines_.end(); engines_.size() >= most_kept && kept != engines_.begin();) {
      if ((--kept)->engine.use_count() == 1) kept = engines_.erase(kept);
    }
    Options chosen = options;
    if (is_little) chosen.backend = "cpu";
    engines_.push_front({std::make_shared<Engine>(chosen), is_little});
  }
  return engines_.front().engine;
}

void Route::run(std::span<const Job> jobs, const OnProgress& progress, bool overlapped) {
  // Room for a few of a GPU's batches on each side, so that neither neighbour waits while they are fitted.
  const std::size_t queue_bytes = overlapped ? std::size_t{32} << 20 : SIZE_MAX;
  ReadQueue read(queue_bytes);
  FitQueue fitted(queue_bytes);

  // However a stage ends, closing its queues lets its neighbours end too.
  const auto closing = [](const auto& work, auto&... queues) {
    try {
      work();
    } catch (...) {
      (queues.close(), ...);
      throw;
    }
    (queues.close(), ...);
  };
  // These two mostly wait for a disk or a pipe, so they are not the pool's.
  const auto launch = overlapped ? std::launch::async : std::launch::deferred;
  std::future<void> reader;
  std::future<void> writer;
  closing(
      [&] {
        reader = std::async(launch, [&] { closing([&] { read_jobs(jobs, settings_, read); }, read); });
        writer = std::async(launch, [&] { closing([&] { write_jobs(fitted, progress); }, fitted); });
        if (!overlapped) reader.wait();
        fit_jobs(read, *this, fitted);
      },
      read, fitted);
  writer.get();
  reader.get();
}

}  // namespace act::detail
