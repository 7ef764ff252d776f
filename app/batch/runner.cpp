// Runs a batch's items, skipping those that are done.
#include "app/batch/batch.hpp"
#include "app/batch/folder.hpp"
#include "app/batch/record.hpp"
#include "app/pipeline.hpp"
#include "app/plot/plot.hpp"
#include "data/atomic_file.hpp"

#include <act/error.hpp>

#include <deque>
#include <filesystem>

namespace act::app {
namespace {

namespace fs = std::filesystem;

/// Checks all that does not depend on a file's rate.
void check_options(Options options) {
  options.rate = 1;
  options.frequency = options.width = options.chirp = std::nullopt;
  if (!options.grid) resolved(options);
}

std::string naming_input(const BatchItem& item, const std::string& error) {
  return error.starts_with(item.input) ? error : item.input + ": " + error;
}

/// One item's way through a run.
class Task {
 public:
  Task(const BatchItem& item, const std::string& folder, std::string fingerprint, BatchOptions options,
       const BatchObserver& observer, BatchOutcome& outcome)
      : item_(item),
        folder_(folder),
        result_(folder + "/" + result_name(item)),
        page_(folder + "/" + page_name(item)),
        fingerprint_(std::move(fingerprint)),
        options_(options),
        observer_(observer),
        outcome_(outcome) {}

  /// The result decides: a kill may have come between it and its record. Returns false if it must be fitted.
  bool resume() {
    // A pipe of the same name need not carry the same samples.
    std::error_code ignored;
    if (options_.redo || !fs::is_regular_file(item_.input, ignored)) return false;
    if (stored_fingerprint(result_) != fingerprint_) return false;
    const std::optional<BatchRecord> record = read_record(folder_, item_);
    try {
      if (!record || record->fingerprint != fingerprint_ || !record->error.empty()) {
        write_record(folder_, describe_result(folder_, item_));
      }
    } catch (const Error&) {
      return false;
    }
    succeed({BatchOutcome::Kind::already_done, {}, {}});
    return true;
  }

  Job job() {
    Job job;
    job.input = item_.input;
    job.fingerprint = fingerprint_;
    job.open_writer = [this] {
      make_folder_for(result_);
      data::refuse_to_overwrite(item_.input, result_);
      // They describe the result that is about to be replaced.
      std::error_code ignored;
      fs::remove(page_, ignored);
      fs::remove(folder_ + "/" + record_name(item_), ignored);
      return data::create_result(result_);
    };
    job.progress = [this](const Progress& progress) {
      if (observer_.progress) observer_.progress(item_, progress.fraction());
    };
    job.done = [this](const data::ResultInfo& info) {
      try {
        write_record(folder_, describe_result(folder_, item_));
      } catch (const Error& error) {
        return fail(error);
      }
      succeed({BatchOutcome::Kind::fitted, {}, info.warnings});
    };
    job.failed = [this](const std::exception& error) { fail(error); };
    return job;
  }

 private:
  void succeed(BatchOutcome outcome) {
    try {
      PlotSettings settings;
      if (fs::is_regular_file(item_.input)) settings.signal = item_.input;
      if (options_.pages && !fs::exists(page_)) plot_result(result_, page_, settings);
    } catch (const std::runtime_error& error) {
      outcome.warnings.push_back(std::string("no page: ") + error.what());
    }
    end(std::move(outcome));
  }

  void fail(const std::exception& error) {
    const std::string message = naming_input(item_, error.what());
    record_batch_failure(folder_, item_, message);
    end({BatchOutcome::Kind::failed, message, {}});
  }

  void end(BatchOutcome outcome) {
    outcome_ = std::move(outcome);
    if (observer_.ended) observer_.ended(item_, outcome_);
  }

  const BatchItem& item_;
  const std::string& folder_;
  std::string result_;
  std::string page_;
  std::string fingerprint_;
  BatchOptions options_;
  const BatchObserver& observer_;
  BatchOutcome& outcome_;
};

}  // namespace

BatchRunner::BatchRunner(TransformSettings settings, std::string folder, BatchOptions options)
    : settings_(std::move(settings)), folder_(std::move(folder)), options_(options) {
  if (settings_.dictionary_file) settings_.dictionary_file->saved();  // a bad one is reported once, not for each file
  if (!settings_.dictionary_file) check_options(settings_.options);
  make_folder_for(folder_ + "/" + records_folder + "/");
}

BatchRunner::~BatchRunner() = default;

std::vector<BatchOutcome> BatchRunner::run(std::span<const BatchItem> items, const BatchObserver& observer) {
  remove_leftovers(folder_, items);
  std::vector<BatchOutcome> outcomes(items.size());
  std::deque<Task> tasks;
  std::map<std::string, std::vector<Job>> jobs_by_backend;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const BatchItem& item = items[i];
    Task& task = tasks.emplace_back(item, folder_, fingerprint(item, settings_), options_, observer, outcomes[i]);
    if (!task.resume()) jobs_by_backend[item.backend].push_back(task.job());
  }
  // One back end at a time, so that their timings do not disturb each other.
  for (const auto& [backend, jobs] : jobs_by_backend) {
    std::unique_ptr<Pipeline>& pipeline = pipelines_[backend];
    if (!pipeline) {
      TransformSettings settings = settings_;
      if (!backend.empty()) settings.options.backend = backend;
      if (settings.given.contains("--backend")) settings.given["--backend"] = "--backend " + settings.options.backend;
      pipeline = std::make_unique<Pipeline>(std::move(settings));
    }
    pipeline->run(jobs);
  }
  return outcomes;
}

void record_batch_failure(const std::string& folder, const BatchItem& item, const std::string& error) {
  BatchRecord record;
  record.item = item;
  record.fingerprint = input_key(item.input);
  record.backend = item.backend;
  record.error = naming_input(item, error);
  write_record(folder, record);
}

}  // namespace act::app
