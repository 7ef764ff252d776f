// From signal files to results: reading, fitting and writing overlap, in bounded memory.
#pragma once

#include "app/transform_settings.hpp"
#include "data/results/result_file.hpp"
#include "data/source.hpp"

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace act::app {

struct Progress {
  double seconds = 0;           ///< of the recording, fitted so far
  std::optional<double> total;  ///< where the length is known ahead

  [[nodiscard]] std::optional<double> fraction() const {
    return total && *total > 0 ? std::optional(seconds / *total) : std::nullopt;
  }
};

/// One input. Its callbacks run on the pipeline's threads; all but open_source run on the same one, in turn.
struct Job {
  std::string input;
  std::string fingerprint;  ///< stored as ResultInfo::fingerprint
  /// Optional, in place of opening `input`. Whitening calls it twice.
  std::function<std::unique_ptr<data::Source>()> open_source;
  /// Called once the input has been opened and its options accepted.
  std::function<std::unique_ptr<data::ResultWriter>()> open_writer;
  /// Optional. If it throws, the whole run stops and Pipeline::run throws the same.
  std::function<void(const Progress&)> progress;
  /// Optional: the result has been committed. If it throws, likewise.
  std::function<void(const data::ResultInfo&)> done;
  /// Optional: this job is dropped and the others go on. Without it Pipeline::run stops and throws the error.
  std::function<void(const std::exception&)> failed;
};

class PlanCache;

/// Keeps its plans, one for each rate and window, from run to run. One thread at a time may use it.
class Pipeline {
 public:
  explicit Pipeline(TransformSettings settings);
  ~Pipeline();

  /// Reads the inputs in turn. Small ones share batches, so jobs may end out of order, a few dozen open at a time.
  /// Rows reach a writer by their window's start and then by channel, whatever the batch size and thread count.
  void run(std::span<const Job> jobs);

 private:
  TransformSettings settings_;
  std::unique_ptr<PlanCache> plans_;
};

}  // namespace act::app
