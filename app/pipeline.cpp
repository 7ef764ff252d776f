#include "app/pipeline.hpp"

#include "app/pipeline_stages.hpp"
#include "app/recording.hpp"
#include "app/samples.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <map>

namespace act::app {
namespace stage {
namespace {

/// What a message costs beside its rows, so that a run of tiny ones is bounded too.
constexpr std::size_t message_bytes = 4096;

std::vector<data::Gap> find_gaps(std::span<const double> values, bool is_complex) {
  std::vector<data::Gap> gaps;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i])) continue;
    const auto sample = static_cast<std::int64_t>(i / values_per_sample(is_complex));
    if (gaps.empty() || gaps.back().end() < sample) gaps.push_back({sample, 1});
    gaps.back().length = sample + 1 - gaps.back().first_sample;
  }
  return gaps;
}

/// Returns false once nobody listens.
bool read_job(const std::shared_ptr<Ticket>& ticket, const TransformSettings& settings, ReadQueue& out) {
  const Job& job = ticket->job;
  const auto open = [&] { return job.open_source ? job.open_source() : data::open_source(job.input, settings.read); };
  Recording recording(open, settings);
  const Opened opened{recording.info(), recording.duration(), recording.is_stream()};
  if (!out.push({ticket, opened}, message_bytes)) return false;
  for (Samples samples; !ticket->dropped && recording.read(samples.blocks); samples = {}) {
    std::size_t bytes = message_bytes;
    for (std::size_t c = 0; c < samples.blocks.size(); ++c) {
      if (samples.blocks[c].empty()) samples.blocks[c].shrink_to_fit();
      samples.gaps.push_back(find_gaps(samples.blocks[c], opened.info.channels[c].is_complex));
      bytes += samples.blocks[c].capacity() * sizeof(double);
    }
    if (!out.push({ticket, std::move(samples)}, bytes)) return false;
  }
  return out.push({ticket, Ended{recording.warnings()}}, message_bytes);
}

void write_windows(std::span<const FittedWindow> windows, data::ResultWriter& writer) {
  // Pieces that stay in the cache are faster than a GPU's whole batch at once.
  constexpr std::size_t piece = 512;
  for (std::size_t first = 0; first < windows.size(); first += piece) {
    writer.write(gather(windows.subspan(first, std::min(piece, windows.size() - first))));
  }
}

}  // namespace

void read_jobs(std::span<const Job> jobs, const TransformSettings& settings, ReadQueue& out) {
  for (const Job& job : jobs) {
    const auto ticket = std::make_shared<Ticket>(job);
    try {
      if (!read_job(ticket, settings, out)) return;
    } catch (const std::exception&) {
      if (!out.push({ticket, Failed{std::current_exception()}}, message_bytes)) return;
    }
  }
}

void write_jobs(FitQueue& in) {
  std::map<const Job*, std::unique_ptr<data::ResultWriter>> writers;
  while (const auto message = in.pop()) {
    Ticket& ticket = *message->ticket;
    if (ticket.dropped) continue;
    const Job& job = ticket.job;
    const auto* windows = std::get_if<Windows>(&message->event);
    const auto* finished = std::get_if<Finished>(&message->event);
    try {
      if (const auto* failed = std::get_if<Failed>(&message->event)) std::rethrow_exception(failed->error);
      if (const auto* opened = std::get_if<Opened>(&message->event)) {
        (writers[&job] = job.open_writer())->begin(opened->info);
      }
      if (windows != nullptr) write_windows(windows->windows, *writers.at(&job));
      if (finished != nullptr) writers.extract(&job).mapped()->commit(finished->info);
    } catch (const std::exception& error) {
      ticket.dropped = true;
      writers.erase(&job);
      if (!job.failed) throw;
      job.failed(error);
      continue;
    }
    if (windows != nullptr && job.progress) job.progress(windows->progress);
    if (finished != nullptr && job.done) job.done(finished->info);
  }
}

}  // namespace stage

std::shared_ptr<Plan> PlanCache::get(const Options& options) {
  constexpr std::size_t most_kept = 6;
  const auto found = std::find_if(plans_.begin(), plans_.end(), [&](const std::shared_ptr<Plan>& plan) {
    const Options& other = plan->options();
    return other.rate == options.rate && other.complex == options.complex && other.window == options.window;
  });
  if (found != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, found);
  } else {
    // One that is in use is kept, or asking for it again would build a second.
    for (auto plan = plans_.end(); plans_.size() >= most_kept && plan != plans_.begin();) {
      if ((--plan)->use_count() == 1) plan = plans_.erase(plan);
    }
    plans_.push_front(std::make_shared<Plan>(options));
  }
  return plans_.front();
}

Pipeline::Pipeline(TransformSettings settings)
    : settings_(std::move(settings)), plans_(std::make_unique<PlanCache>()) {}

Pipeline::~Pipeline() = default;

void Pipeline::run(std::span<const Job> jobs) {
  // Room for one of a GPU's batches on each side, so that neither neighbour waits while it is fitted.
  constexpr std::size_t queue_bytes = std::size_t{64} << 20;
  stage::ReadQueue read(queue_bytes);
  stage::FitQueue fitted(queue_bytes);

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
  std::future<void> reader;
  std::future<void> writer;
  closing(
      [&] {
        reader =
            std::async(std::launch::async, [&] { closing([&] { stage::read_jobs(jobs, settings_, read); }, read); });
        writer = std::async(std::launch::async, [&] { closing([&] { stage::write_jobs(fitted); }, fitted); });
        stage::fit_jobs(read, settings_, *plans_, fitted);
      },
      read, fitted);
  writer.get();
  reader.get();
}

}  // namespace act::app
