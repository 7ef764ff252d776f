// What the pursuit of a long recording reads and writes. docs/method.md has the schedule.
//
// A run of samples is cut into rows, which are the result's windows, and rows are grouped into tiles. A view is two
// neighbouring tiles, and one team's work. Views of one pass do not touch; the next pass's are centred on their edges.
#pragma once

#include "core/fit/batch.hpp"

namespace act::detail {

inline constexpr int max_view_rows = 44;
inline constexpr int max_view_strips = 64;
/// The noise floor is measured in frames of ViewShape::noise_bins samples, and in a quarter of that, down to this.
inline constexpr int shortest_noise_frame = 16;

enum class Standing : std::uint8_t {
  kept,
  outside,  ///< centred outside the band: subtracted so that no other atom imitates it, and never reported
  held,     ///< no better than noise: subtracted to uncover what lies beneath it, until the view closes
  dropped,  ///< given up between passes; it only tells its neighbours to be refitted
};

/// An atom of a run. It is in the units of the view that fitted it last.
template <class Real>
struct Placed : Component<Real> {
  std::int64_t origin;  ///< the view's first sample
  std::int64_t row;     ///< the one that found it
  double scale;
  Support range;  ///< where it is not zero
  Real unrest;    ///< about how much a refit would gain
  Real bar;       ///< with a noise floor, the energy that it had to beat, and must go on beating
  Standing standing;
  bool frozen;  ///< it reaches out of the present view, which therefore cannot change it

  template <class Other>
  [[nodiscard]] ACT_HD Placed<Other> as() const {
    const Component<Real>& atom = *this;
    Component<Other> fitted{atom.shape.template as<Other>(),
                            {Other(atom.amplitude.re), Other(atom.amplitude.im)},
                            Other(atom.energy),
                            {},
                            atom.index,
                            true};
    for (int k = 0; k < 5; ++k) fitted.envelope[k] = Other(atom.envelope[k]);
    return {fitted, origin, row, scale, range, Other(unrest), Other(bar), standing, frozen};
  }
};

/// What a pass leaves for the next, and for the result. Energies are in the signal's own unit.
struct Row {
  double top;     ///< no candidate centred in the row scores more
  bool searched;  ///< otherwise `top` is only a loose bound
  StopReason stop;
  int noise_samples;
  double signal_energy;
  double residual_energy;
  double band_signal_energy;
  double band_residual_energy;
  double noise_scale;
  Complex<float> autocorrelation[noise_lags];  ///< of the residual / noise_scale, over noise_samples about the row
};

/// One channel's part of a row, where channels share their atoms.
struct MemberRow : Row {
  double latest;  ///< the energy last measured
};

/// How far down a view goes: in energy, or in multiples of the noise where there is a noise floor.
struct Level {
  double attempt = 0;       ///< candidates that score this much are refined
  double least = 0;         ///< atoms that take less are not kept
  bool exhaustive = false;  ///< whatever changed is searched once more before the view closes
  bool last = true;         ///< the atoms may be reported, so they are polished and the noise is measured
};

struct View {
  /// In ViewBatch::samples: each channel's planes of what lies in the band, then with a band those of the rest. A
  /// sample that one channel of several lacks is -0.
  struct Samples {
    std::size_t at;
    int length;
    double scale;
  };

  std::int64_t first;  ///< sample and row, counted in the run
  std::int64_t first_row;
  int length;
  int rows;
  int head;  ///< a run's first row is longer by this much
  int lead;  ///< as in Strips
  int strips;
  Samples tiles[2];
  int row_at;            ///< in ViewBatch::rows
  std::size_t noise_at;  ///< in ViewBatch::noise
  int sources[2];        ///< the previous pass's lists that reach it, or -1
  int centre[2];         ///< these rows are its duty; the next pass sees the others better
  int allowance[3];      ///< the most atoms before, in and after the centre; negative to take none
  int beyond[2];         ///< how far the run goes on before and after it, up to a window; 0 at a closed edge
  bool followed;         ///< by another pass, which will see what its atoms leave beyond its edges
  bool defers;           ///< that pass will also find again what an edge hides too much of
  bool has_gaps;         ///< in some of its channels
  bool concludes;        ///< it is of the second pass
  double reference;      ///< the energy that rounding error is measured against
  Level level;
};

struct AtomList {
  std::size_t at;
  int count;
};

/// Energies are in the view's units. Scores are too, or in multiples of the noise.
template <class Real>
struct ViewState {
  struct Strip {
    Candidate best;
    Real hidden;        ///< the best score of a spent cell, whose other candidates are unknown
    Real change;        ///< how much the residual has changed there since the last search
    int searched_at;    ///< `changes` at that search; negative before the first
    Real chirped_best;  ///< at the last search of every chirp
    int exact_at;       ///< at this count of `changes`, scores from `exact_from` up were exact
    float exact_from;
  };
  struct Tally {
    Real peak;
    Real signal;
    Real residual;
    Real target;
    Real rounding;
    int kept;
    int stored;
    int held;
  };

  std::uint64_t due;  ///< the strips that wait for a search
  std::uint64_t chirped;
  double scale;
  Real attempt;
  Real least;
  Real veil;  ///< the noise floor is taken to be at least this
  int count;
  int changes;
  int searches;  ///< the number of the one that is due, among those that try chirps
  int kept[3];
  int last_looks;  ///< how often the weaker candidates have been tried
  bool looking;    ///< whether they are now
  bool polished;
  Strip strips[max_view_strips];
  Tally rows[max_view_rows];
};

/// What is alike for all the views of a plan.
struct ViewShape {
  int hop;
  int longest;  ///< samples
  int strips;   ///< the most in a view
  int room;     ///< atoms a row, reported or not
  int capacity;
  int noise_bins;  ///< 0 without a noise floor
  bool band;
  bool alone;  ///< each view is one window that shares nothing
};

/// A batch's arrays, in host or device memory. The working ones serve each pass in turn, with a slot for each view.
template <class Real>
struct ViewBatch {
  FitSettings<Real> settings;  ///< with bounds that leave room beside the band
  Bounds<Real> band;
  ViewShape shape;
  Layout layout;
  int strip_cells;
  const float* weights;  ///< the dictionary's; null where the search is shown windows
  int weight_count;

  const View* views;
  Real* samples;        ///< followed by residual_padding zeros
  const double* noise;  ///< running sums over frequency of a fixed atom's mean gain in the noise
  Row* rows;
  AtomList* lists;  ///< one for each view, then the earlier ones that the batch was given
  Placed<Real>* atoms;
  Load<Real>* loads;  ///< members() for each atom, and likewise for each row
  MemberRow* member_rows;

  int first_view;  ///< the one in slot 0
  Real* residuals;
  ViewState<Real>* states;
  int* active;
  Candidate* cells;
  float* noise_weights;
  JointWorkspace<Real>* workspaces;
  Load<Real>* trial_loads;  ///< of two atoms
  Sums<Real>* plane_sums;
  Batch<Real> shown;  ///< a window for each strip, whose one cell is the strip's

  /// The search is of the views themselves, not of windows.
  void search_by(const ScanTables& tables) {
    layout = tables.layout;
    strip_cells = tables.cells;
    weights = tables.weights;
    weight_count = tables.weight_count;
  }

  /// Points the working arrays for `slots` views into `memory`, and returns how many bytes they take.
  std::size_t lay_out_slots(std::byte* memory, std::size_t slots) {
    std::size_t used = 0;
    const auto give = [&]<class Value>(Value*& array, std::size_t per_slot) {
      array = memory == nullptr ? nullptr : reinterpret_cast<Value*>(memory + used);
      used += (slots * per_slot * sizeof(Value) + 255) / 256 * 256;
    };
    const std::size_t windows = weights == nullptr ? shape.strips : 0;
    give(residuals, residual_size());
    give(states, 1);
    give(active, 1);
    give(cells, std::size_t(shape.strips) * strip_cells);
    give(noise_weights, shape.noise_bins > 0 ? weight_count : 0);
    give(workspaces, settings.fit_all_at_once ? 1 : 0);
    give(trial_loads, 2 * members());
    give(plane_sums, members() * settings.planes());
    give(shown.residuals, windows * shown.residual_size());
    give(shown.states, windows);
    shown.cells = cells;
    return used;
  }

  [[nodiscard]] std::size_t bytes_per_view() const {
    return ViewBatch(*this).lay_out_slots(nullptr, 1) + 2 * residual_size() * sizeof(Real) +
           3 * std::size_t(shape.capacity) * (sizeof(Placed<Real>) + members() * sizeof(Load<Real>));
  }

  /// The channels that have figures of their own: none unless they share.
  [[nodiscard]] ACT_HD int members() const { return settings.channels > 1 ? settings.channels : 0; }

  [[nodiscard]] ACT_HD int plane_stride() const { return (shape.longest + 31) / 32 * 32 + residual_padding; }
  [[nodiscard]] ACT_HD int residual_size() const {
    return settings.planes() * plane_stride() * (settings.fit_all_at_once ? 2 : settings.channels);
  }
  [[nodiscard]] ACT_HD Residual<Real> residual(int slot, int copy = 0) const {
    Real* first = residuals + std::size_t(slot) * residual_size() + copy * settings.planes() * plane_stride();
    return {first, settings.complex ? first + plane_stride() : nullptr, views[first_view + slot].length};
  }
  [[nodiscard]] ACT_HD Candidate* cells_of(int slot) const {
    return cells + std::size_t(slot) * shape.strips * strip_cells;
  }
  [[nodiscard]] ACT_HD Strips strips_of(const View& view) const {
    return {shape.hop, view.lead, view.strips, strip_cells};
  }
  [[nodiscard]] ACT_HD float* noise_weights_of(int slot) const {
    return shape.noise_bins > 0 ? noise_weights + std::size_t(slot) * weight_count : nullptr;
  }
  [[nodiscard]] ACT_HD Scan<Real> scan(int slot) const {
    return {residual(slot),
            strips_of(views[first_view + slot]),
            states[slot].due,
            states[slot].chirped,
            cells_of(slot),
            noise_weights_of(slot),
            settings.chirped_sizes(states[slot].searches),
            settings.channels,
            plane_stride(),
            0,
            shape.noise_bins > 0 ? 0 : float(states[slot].attempt)};
  }
};

}  // namespace act::detail
