// The seam between the transform's one loop and whatever does the arithmetic.
#pragma once

#include <act/dictionary.hpp>
#include <act/result.hpp>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/fit/model.hpp"

namespace act::detail {

/// What a back end is built for. It outlives the back end.
struct Problem {
  Options options;  ///< resolved
  std::shared_ptr<const Dictionary> dictionary;
};

/// Holds a batch of residuals, and offers the loop's steps on the whole batch. A step passes over windows that have
/// stopped. On a GPU the steps only queue work: the host waits at any_active and at read.
class Backend {
 public:
  virtual ~Backend() = default;

  /// The most windows that load takes.
  [[nodiscard]] virtual std::size_t capacity() const = 0;
  /// The GPU whose memory load can read, or -1.
  [[nodiscard]] virtual int device() const { return -1; }

  /// Detrends and scales the windows, which share one SampleType and stay valid until read returns.
  virtual void load(std::span<const WindowInput> windows, bool in_device_memory) = 0;
  /// Finds candidates for each window's next atom.
  virtual void search() = 0;
  /// Makes the next atom of them.
  virtual void refine() = 0;
  /// Takes it out of the residual, refits earlier atoms and decides whether to go on.
  virtual void subtract() = 0;
  [[nodiscard]] virtual bool any_active() = 0;
  /// Appends a summary and the atoms for each window, with times counted from that window's first sample.
  virtual void read(Result& result) = 0;
};

/// Back ends that may work at the same time, each on a batch of its own. They have one capacity.
struct Lanes {
  std::string name;
  std::string hardware;
  std::vector<std::unique_ptr<Backend>> backends;
};

/// Builds the back end that the options name. It is defined with the list of back ends.
Lanes make_lanes(const Problem& problem);

}  // namespace act::detail
