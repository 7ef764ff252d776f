// What chirplet.Plan holds: the pipeline of `act transform`, for files and arrays. It knows nothing of Python.
#pragma once

#include "app/pipeline.hpp"
#include "python/src/array_source.hpp"
#include "python/src/held_result.hpp"

#include <act/plan.hpp>

#include <mutex>

namespace act::python {

/// Called now and then during long work, from any thread. It throws to end that work.
using Checkpoint = std::function<void()>;

/// Flags by their long names, each with its text.
using FlagValues = std::vector<std::pair<std::string, std::string>>;

/// Throws OptionError.
app::TransformSettings settings_from(const FlagValues& values);

/// Any thread may call it; the calls take turns.
class Transformer {
 public:
  explicit Transformer(const FlagValues& flags) : settings_(settings_from(flags)), pipeline_(settings_) {}

  HeldResult transform_file(const std::string& path, const Checkpoint& checkpoint);
  HeldResult transform_rows(const Rows& rows, const Checkpoint& checkpoint);
  /// Fits each window alone where the samples lie, which may be on a GPU.
  HeldResult fit_in_place(const Rows& rows, const Checkpoint& checkpoint);

 private:
  std::unique_lock<std::timed_mutex> take_turn(const Checkpoint& checkpoint);
  HeldResult run(std::vector<app::Job> jobs, const Checkpoint& checkpoint);
  Plan& plan_in_place(const data::ResultChannel& channel, int device);

  app::TransformSettings settings_;
  app::Pipeline pipeline_;
  std::optional<Plan> in_place_;
  std::timed_mutex turn_;
};

}  // namespace act::python
