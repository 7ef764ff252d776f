// A run of samples with no gap, on its way through the windows.
#pragma once

#include <deque>
#include <vector>

#include "core/backend.hpp"

namespace act::detail {

/// Where the windows fall. Window k starts at k * hop and answers for its inner `hop` samples. Windows `phases`
/// apart do not touch, so each phase is a batch of independent windows on the residual that earlier phases left.
struct Tiling {
  explicit Tiling(const Options& options);

  [[nodiscard]] bool overlapping() const { return phases > 1; }

  std::int64_t window;
  std::int64_t hop;
  std::int64_t margin;
  int phases;
  /// sin^2 over two windows' length: the weights of the local trend.
  std::vector<double> taper;
};

inline double seconds(std::int64_t samples, double rate) { return static_cast<double>(samples) / rate; }

/// Moves an atom found in a window that starts at sample `first` into its channel's time.
void place_atom(Atom& atom, std::int64_t first, std::int64_t last, double rate);
/// Whether the atom is still strong at an end of the samples [first, last) that it was fitted to.
bool is_cut(const Atom& atom, std::int64_t first, std::int64_t last, double rate);

/// Each window passes through stages: its trend is removed; it is fitted; its atoms are followed past its edges; it is
/// handed over. A stage waits until earlier ones are done with every sample it touches, so results do not depend on
/// when samples arrive. Without overlap, the back end removes the trend and only the fit is left.
class Segment {
 public:
  Segment(const Options& options, const Tiling& tiling, std::int64_t first_sample);

  /// The samples are finite.
  void append(const SignalView& samples);
  void close() { closed_ = true; }
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] bool done() const { return closed_ && handed_over_ == window_count(); }

  void remove_trends();
  /// Appends this phase's windows that are ready. Each is then given to `accept`, in order, before `subtract`.
  void collect(int phase, std::vector<WindowInput>& inputs) const;
  void accept(int phase, const WindowSummary& summary, std::span<const Atom> atoms);
  /// Takes accepted atoms out of the running residual.
  void subtract(int phase);
  /// Appends the finished windows, numbering them from `number` on, and forgets the samples that nothing needs.
  void hand_over(std::uint32_t channel, std::uint64_t& number, Result& result);

 private:
  struct Fit {
    WindowSummary summary;
    std::vector<Atom> atoms;  // in the segment's time
  };
  struct Progress {
    std::int64_t fitted;  // each is the next window of the phase to take that step
    std::int64_t subtracted;
    std::int64_t extended;
  };

  [[nodiscard]] std::int64_t window_count() const;
  [[nodiscard]] std::int64_t start_of(std::int64_t window) const { return window * tiling_.hop; }
  [[nodiscard]] std::int64_t end_of(std::int64_t window) const;
  [[nodiscard]] std::int64_t inner_start(std::int64_t window) const;
  /// No step before that of `phase` (its fit, or with `extension` the step after) will touch a sample below this.
  [[nodiscard]] std::int64_t settled_before(int phase, bool extension) const;
  [[nodiscard]] double* at(std::vector<double>& samples, std::int64_t n) const {
    return &samples[(n - base_) * planes_];
  }
  [[nodiscard]] double energy(const std::vector<double>& samples, std::int64_t first, std::int64_t last) const;
  [[nodiscard]] Fit& fit_of(std::int64_t window);

  [[nodiscard]] std::complex<double> trend_at(std::int64_t sample) const;
  /// The window's samples that no window of a later phase covers; there may be none.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> unseen_later(std::int64_t window) const;
  [[nodiscard]] bool keeps(std::int64_t window, const Atom& atom) const;
  [[nodiscard]] bool is_steady(const Atom& atom) const;
  bool leave_to_later_windows(std::int64_t window, Atom& atom) const;
  double take_out(const Atom& atom, std::int64_t first, std::int64_t last);
  void extend(std::int64_t window, Atom& atom);

  const Options& options_;
  const Tiling& tiling_;
  std::int64_t first_sample_;
  int planes_;
  bool closed_ = false;
  std::int64_t length_ = 0;
  std::int64_t base_ = 0;  // the first sample still held
  std::vector<double> raw_;
  std::vector<double> detrended_;
  std::vector<double> residual_;
  std::int64_t trends_removed_ = 0;
  std::complex<double> next_trend_;
  std::vector<Progress> progress_;
  std::int64_t handed_over_ = 0;
  std::deque<Fit> fits_;  // from window handed_over_ on
};

}  // namespace act::detail
