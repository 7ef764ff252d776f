// The fit's tuned numbers, each with its reason. Figures are from the panels that docs/method.md describes.
#pragma once

#include "core/fit/portable.hpp"

namespace act::detail::tuning {

// Refinement

/// BFGS steps for a new atom, which needs about 12, and for a refit, after which it is cheaper to come back later.
inline constexpr int first_steps = 50;
inline constexpr int refit_steps = 6;
/// A climb ends when a step promises less than this many times one sample's variance, in at least `climb_samples`.
template <class Real>
inline constexpr Real climb_tolerance = Real(0.05);
inline constexpr int climb_samples = 512;
/// A wide atom climbs on the samples within this many widths, while the share of its energy beyond is less than the
/// ridge. That saves a tenth of the time on sounds. Narrower atoms save nothing, and lose 0.01 dB.
template <class Real>
inline constexpr Real rough_reach = Real(3.3);
template <class Real>
inline constexpr Real rough_tail = Real(3e-6);
template <class Real>
inline constexpr Real least_rough_width = Real(64);
/// Levenberg-Marquardt: the most steps, and the share of the residual that a step must take for another to follow.
struct JointEffort {
  int steps;
  float tolerance;
};
ACT_HD constexpr JointEffort after_new_atom() { return {25, 1e-3F}; }
ACT_HD constexpr JointEffort after_pruning() { return {40, 3e-4F}; }
ACT_HD constexpr JointEffort at_the_end() { return {60, 2e-5F}; }
/// What the precision cannot tell from nothing, as a share of the signal's energy there.
template <class Real>
inline constexpr Real rounding = Real(sizeof(Real) == 4 ? 1e-7 : 1e-14);
/// The same for the loudest tile nearby: beyond a clean event there is only its tail.
template <class Real>
inline constexpr double faintest = sizeof(Real) == 4 ? 1e-10 : 1e-17;
/// More than any energy or score.
template <class Real>
inline constexpr Real out_of_reach = Real(1e30);

// Candidates

/// A rescored candidate that keeps this share of its score keeps its place.
inline constexpr float still_valid = 0.95F;
/// When the best has not, those down to this share of it are rescored together. Lower shares only rescore more.
inline constexpr float review_share = 0.8F;
/// A window's search serves atoms down to this share of its best. A long window's is dear, and leaves more to choose.
inline constexpr double window_reuse = 0.5;
inline constexpr double long_window_reuse = 0.3;
inline constexpr double thorough_window_reuse = 0.9;
inline constexpr int long_window = 2048;
/// A view's serves them down to this share of what it may have missed. 0.5 pays only where widths take turns.
inline constexpr double view_reuse = 0.35;
inline constexpr double alternating_view_reuse = 0.5;
inline constexpr double thorough_view_reuse = 0.7;
/// Searches try chirps on every other width in turn, since refinement gets from a width to its neighbour. That halves
/// their cost for 0.08 dB on waking EEG. Transform sizes are powers of two, so these are sets of them.
inline constexpr unsigned first_chirped_sizes = 0xAAAAAAAA;
/// A cell spans this many times the shifts that make it square. That halves the rescoring, and fits as closely.
inline constexpr int cell_stretch = 4;
/// Until a strip's scores have fallen to this share, searches try no chirps: 0.15 dB for nearly half the time.
template <class Real>
inline constexpr Real chirp_share = Real(0.25);
/// Refinement can lift a candidate to a level from this share of it, or from further down if the search has no chirps.
inline constexpr double attempt_share = 0.55;
inline constexpr double attempt_share_unchirped = 0.4;
/// From this share up, most do reach it.
template <class Real>
inline constexpr Real sure_share = Real(0.9);
/// A change of this share of the weakest candidate tried cannot lift another to the level.
template <class Real>
inline constexpr Real least_change = Real(0.125);

// Refitting

/// An atom is refitted while that may take this share of its row's residual: after each new atom, and at the end.
/// Halving either gains 0.07 dB on the long panel, for a tenth more time.
template <class Real>
inline constexpr Real settling_share = Real(0.03);
template <class Real>
inline constexpr Real polishing_share = Real(0.002);
/// The same for a window alone at the end, and for a long one.
template <class Real>
inline constexpr Real window_polishing_share = Real(0.004);
template <class Real>
inline constexpr Real long_window_polishing_share = Real(0.012);
/// The most refits after a new atom, for each of FitSettings::refit_passes.
inline constexpr int refits_an_atom = 3;
/// A refit that ran out of steps has about this share of its gain still to take.
template <class Real>
inline constexpr Real own_unrest = Real(0.05);
/// Atoms coupled more weakly add nothing to a joint fit.
template <class Real>
inline constexpr Real least_joint_coupling = Real(0.01);
/// Ordinary fits make under 20 changes for each atom that a view has room for.
inline constexpr int most_changes_an_atom = 60;

// Parting two events that overlap

/// It is tried where the earlier atom holds this many times the residual around it, the new one this many times the
/// residual's variance, and they overlap by this much.
template <class Real>
inline constexpr Real pair_dominance = Real(2.5);
template <class Real>
inline constexpr Real pair_evidence = Real(30);
template <class Real>
inline constexpr Real pair_overlap = Real(1e-4);
/// The new atom must also hold this share of the earlier one. Less sticks out of a single burst with a Hann (0.001) or
/// cosine (0.004) envelope, and twice as much out of two that are in phase and overlap by half.
template <class Real>
inline constexpr Real pair_share = Real(0.005);
/// Halves are laid along time, frequency and both diagonals. After this many steps only the best pair goes on. Of
/// generated pairs, 3 in 100 then miss their best fit; with two directions 6, and with no halving about half.
inline constexpr int pair_directions = 4;
inline constexpr int pair_trial_steps = 10;
/// The new pair is kept if it holds this many times the residual, and on a ring this many spreads out leaves under this
/// share of what stuck out. Keeping every pair fits dense sounds up to 0.7 dB closer, but the long panel's stability
/// then falls from 0.64 to 0.58.
template <class Real>
inline constexpr Real parted_dominance = Real(6);
template <class Real>
inline constexpr Real pair_ring = Real(3);
template <class Real>
inline constexpr Real parted_remainder = Real(0.2);
/// Widths from an end, and bandwidths from 0 Hz, at which the closed forms are right to 1e-4.
template <class Real>
inline constexpr Real pair_clearance = Real(3);
/// Atoms that hold more than this many times what they explain are mostly cancelling each other.
template <class Real>
inline constexpr Real pair_cancellation = Real(2.5);

// The edges of views and of the band

/// An atom is whole this many widths from an edge, and within the second number the neighbour finds it too.
template <class Real>
inline constexpr Real whole_widths = Real(4);
template <class Real>
inline constexpr Real shared_widths = Real(2);
/// A closed row is a hole if this share of it is left. Less is the step where a steady atom ends, and would get clicks.
template <class Real>
inline constexpr Real hole_share = Real(0.1);
/// How much more a steady atom must take than the widest whole one. With no margin, the long panel fits 0.1 dB closer,
/// but its stability falls from 0.65 to 0.59.
template <class Real>
inline constexpr Real steady_margin = Real(0.4);
/// An atom this many of its own bandwidths outside the band overlaps the one on the edge by 0.9, and counts as that.
template <class Real>
inline constexpr Real band_edge_slack = Real(0.45);

// The noise floor

/// An atom must take this many times what a fixed one takes from the noise, and the toll for each factor e of chirps
/// that are no faster. Noise then gives one atom in 50,000 samples or fewer.
inline constexpr double noise_threshold = 17;
template <class Real>
inline constexpr Real chirp_toll = Real(1.5);
/// In the same unit, what its candidate must take from the samples as they came. Noise gives that once in 400 times.
template <class Real>
inline constexpr Real least_showing = Real(6);
/// The floor is at least this share of the residual's variance. Without it, a codec's empty band fills with atoms.
template <class Real>
inline constexpr Real veil_share = Real(0.02);
/// A chirped candidate is marked down if the noise along its sweep leaves it less than this share of its score.
template <class Real>
inline constexpr Real least_true_share = Real(0.2);
/// The tiles that the floor is measured in: the view's and those before, twelve windows in all.
inline constexpr int noise_tiles = 6;
/// In coloured noise an event may be weaker than several of the noise's own atoms, so one miss ends no window.
inline constexpr int window_patience = 6;
/// How many atoms of noise a row may hold while a search of windows digs beneath them.
inline constexpr int noise_patience = 4;

// Channels that share their atoms

/// Up to this many channels search every chirp that one does. More search fewer, so that the work a sample falls.
inline constexpr int fully_chirped_channels = 4;
/// Their residual grows with their number, though an atom may lie in few of them. So refits need a share that is
/// smaller by that number, up to this, and twice as many are allowed: 0.15 dB on 64 channels of EEG, for a fifth more
/// time.
inline constexpr int most_refit_relief = 12;
/// A new atom's lags are searched this often, since its first shape may be a compromise between the channels.
inline constexpr int lag_searches = 2;
/// Newton's steps on a lag, which end when one promises less than this share of the channel's gain.
inline constexpr int lag_steps = 8;
template <class Real>
inline constexpr Real lag_tolerance = Real(1e-6);
/// The noise's strongest direction stands out this many times as far as a few patterns of unit length show.
inline constexpr double spread_margin = 1.5;
/// A channel is railed in a tile where it rests on an extreme value for this share of it.
inline constexpr double railed_share = 1.0 / 32;

// The descent to a count of atoms or a total SNR

struct DescentPace {
  double first_level;  ///< as a share of the loudest tile's energy
  double octaves;      ///< the most that the level falls in a sweep
  double least_trim;   ///< atoms are dropped, and the rest refitted, while that saves this share of them
  int size_step;       ///< from one width that is searched to the next
};
/// One octave fits 0.03 dB closer in half as long again.
inline constexpr DescentPace usual_descent{1.0 / 8, 2, 0.001, 2};
/// A third less time, for under 3 more atoms in 100. Refinement gets to the widths between.
inline constexpr DescentPace fast_descent{1.0 / 32, 3, 0.01, 4};
/// An atom is given up when refits leave it under this share of the sweep's level.
inline constexpr double weakest_in_descent = 0.5;
/// The share of atoms to take beyond the need, so that the last sweep seldom falls short. More fits no closer.
inline constexpr double overshoot = 0.03;
/// Dropping atoms and refitting the rest is repeated at most this often.
inline constexpr int most_trims = 4;

// Advice

/// An atom is strong at this many times the residual's variance. The best in white noise takes about 30.
inline constexpr double strong_atom = 100;
/// Past this SNR, what a window leaves is not worth a remark.
inline constexpr double close_enough_db = 40;

// Batches

/// A batch fits one view of each channel twice, so a channel waits for this many.
inline constexpr int views_worth_a_batch = 12;
/// On the CPU. Half as many take 7% longer, mostly for that view, and twice as many only take more memory.
inline constexpr int views_a_thread = 16;

// The choice of a back end

/// An H100 or H200 takes this long to start. One core takes the rest at order 10: by effort, and for a grid's size.
inline constexpr double gpu_start_seconds = 0.45;
inline constexpr double core_seconds_a_sample[] = {0.4e-6, 0.6e-6, 6e-6};
inline constexpr double core_seconds_a_grid_atom = 1e-10;
inline constexpr double cost_of_other_stops = 4;

}  // namespace act::detail::tuning
