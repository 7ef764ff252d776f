// The seam between the transform's loop and whatever does the arithmetic.
#pragma once

#include <act/dictionary.hpp>
#include <act/result.hpp>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/pursuit/view_work.hpp"
#include "core/thread_pool.hpp"

namespace act::detail {

/// What a back end is built for. It outlives the back end.
struct Problem {
  /// Throws OptionError.
  explicit Problem(const Options& asked)
      : options(resolved(asked)), dictionary(make_dictionary(options)), tiling(options), pool(options.threads) {}

  Options options;
  std::shared_ptr<const Dictionary> dictionary;
  Tiling tiling;
  mutable ThreadPool pool;
};

/// Holds stretches of recordings with their atoms, and offers the pursuit's steps on all the views of a pass.
/// On a GPU the steps only queue work: the host waits at any_active and at read.
class ViewBackend {
 public:
  virtual ~ViewBackend() = default;

  /// The most views in a pass; at least 2.
  [[nodiscard]] virtual std::size_t capacity() const = 0;
  /// How many searches are worth queueing before the host asks whether any view is still active.
  [[nodiscard]] virtual int searches_between_checks() const { return 1; }

  /// The work stays valid until read returns.
  virtual void load(const ViewWork& work) = 0;
  /// Forms the residuals of these views. The next steps are on them.
  virtual void open(std::size_t first, std::size_t count) = 0;
  /// Takes atoms until each view needs a search or is done.
  virtual void advance() = 0;
  /// Finds candidates in the strips that are due.
  virtual void search() = 0;
  [[nodiscard]] virtual bool any_active() = 0;
  virtual void close() = 0;
  /// One for each of the work's tasks.
  virtual void read(std::span<Fitted> fits, Timing& timing) = 0;
};

/// Appends a summary and the atoms for each window, with times counted from that window's first sample.
using Report = std::function<void(Result&)>;

/// Holds a batch of windows that are each fitted alone, and offers the loop's steps on the whole batch. A step passes
/// over windows that have stopped. On a GPU the steps only queue work: the host waits at any_active and at read.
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
  /// Refines the best into an atom, subtracts it and refits earlier ones; and so on while the candidates serve.
  virtual void advance() = 0;
  [[nodiscard]] virtual bool any_active() = 0;
  /// What it returns no longer needs the back end, which may go on to the next batch.
  virtual Report read() = 0;

  /// The same back end for long recordings. The two are never in use at once.
  virtual std::unique_ptr<ViewBackend> make_view_backend() = 0;
};

/// Its lanes may work at the same time, each on a batch of its own. They have one capacity.
struct BuiltBackend {
  std::string name;
  std::string hardware;
  std::vector<std::unique_ptr<Backend>> lanes;
};

/// Copies samples from a GPU's memory. It is defined with the back ends.
void copy_to_host(const SignalView& samples, void* to);

/// Builds the back end that the options name. It is defined with the list of back ends.
BuiltBackend build_backend(const Problem& problem);

}  // namespace act::detail
