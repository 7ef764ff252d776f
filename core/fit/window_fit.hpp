// The steps of the transform on one window, as every back end's advance and finish run them.
#pragma once

#include "core/fit/batch.hpp"
#include "core/fit/bfgs.hpp"
#include "core/fit/pair_fit.hpp"
#include "core/fit/prepare.hpp"
#include "core/fit/shortlist.hpp"
#include "core/fit/significance.hpp"

namespace act::detail {

template <class Real, class Team>
class WindowFit {
 public:
  ACT_HD static void load(const Team& team, const Batch<Real>& batch, int window, const WindowInput& input) {
    const Residual<Real> residual = batch.residual(window, input.length);
    publish(team, batch.states[window], prepare_window(team, input, residual, batch.settings.plane_stride()));
    Shortlist<Team>(team, batch.cells_of(window), batch.cell_count).clear();
  }

  ACT_HD WindowFit(const Team& team, const Batch<Real>& batch, int window)
      : WindowFit(team, batch, window, batch.states[window], batch.residual(window, 0).re, batch.atoms_of(window)) {}

  /// On copies of the window's state, planes and atoms.
  ACT_HD WindowFit(const Team& team, const Batch<Real>& batch, int window, WindowState<Real>& state, Real* planes,
                   Component<Real>* atoms)
      : team_(team),
        batch_(batch),
        settings_(batch.settings),
        window_(window),
        stored_(state),
        atoms_(atoms),
        residual_(batch.residual_at(planes, stored_.length)),
        shortlist_(team, batch.cells_of(window), batch.cell_count),
        energy_(stored_.residual_energy),
        count_(stored_.atoms) {}

  /// Takes atoms until the window needs another search or has stopped.
  ACT_HD void advance() {
    if (!stored_.active) return;
    publish(team_, stored_.search_best, Real(shortlist_.keep_above(float(settings_.kept_share))));
    publish(team_, stored_.searches, stored_.searches + 1);
    ACT_KEEP_LOOP
    do {
      take(refined());
    } while (stored_.active && !stored_.needs_search);
  }

  /// Drops the atoms that are not to be kept, polishes the rest, and measures the residual.
  ACT_HD void finish() {
    if (stored_.stop == StopReason::silent) return;
    if (settings_.stop_at_noise) {
      for (int i = count_ - 1; i >= 0; --i) {
        if (!atoms_[i].significant) remove(i);
      }
    }
    while (fits_jointly() && count_ > settings_.order) prune();
    if (settings_.refine == Refine::joint) polish();
    store();

    team_.sync();
    autocorrelate(team_, residual_, stored_.autocorrelation);
  }

 private:
  /// The next atom, from the search's best candidates.
  [[nodiscard]] ACT_HD Component<Real> refined() const {
    Component<Real> best{};
    Candidate candidate = shortlist_.best();
    ACT_KEEP_LOOP
    for (int start = 0; start < settings_.starts && candidate != 0; ++start) {
      Component<Real> atom{};
      atom.index = atom_of(candidate);
      atom.shape = start_of(candidate);
      const Shape<Real> tried = atom.shape;
      improve(atom, energy_, settings_.refine == Refine::off ? 0 : tuning::first_steps);
      if (atom.energy > best.energy) best = atom;
      if (start + 1 < settings_.starts) candidate = next_unlike(candidate, tried, best.shape);
    }
    best.significant = true;
    return best;
  }

  /// Subtracts it, refits those it disturbs, and decides whether to stop or to search again.
  ACT_HD void take(const Component<Real>& atom) {
    if (!(atom.energy > 8 * epsilon<Real> * energy_)) return stop(StopReason::exhausted);
    team_.add(residual_, atom.shape, -atom.amplitude);
    energy_ = energy_of(team_, residual_);
    publish(team_, atoms_[count_++], atom);
    if (settings_.stop_at_noise) judge_newest();
    if (settings_.refine == Refine::joint && atoms_[count_ - 1].significant) refit_around(atom.shape);
    store();

    if (stop_if_close_enough()) return;
    if (stored_.misses >= tuning::window_patience) return stop(StopReason::noise);
    if (count_ == settings_.capacity()) return stop(StopReason::order);
    const bool needs_search = !shortlist_serves();
    if (needs_search) shortlist_.clear();
    publish(team_, stored_.needs_search, needs_search);
  }

  [[nodiscard]] ACT_HD static Bounds<Real> bounds_within(const FitSettings<Real>& settings, int length) {
    Bounds<Real> limits = settings.bounds;
    limits.high.time += Real(length);
    return limits;
  }
  [[nodiscard]] ACT_HD Bounds<Real> bounds() const { return bounds_within(settings_, residual_.length); }
  [[nodiscard]] ACT_HD bool fits_jointly() const { return Team::all_round && settings_.fit_all_at_once; }

  [[nodiscard]] ACT_HD Objective<Real> objective(Real energy_left) const {
    return objective_with(settings_, energy_left / stored_.signal_energy);
  }

  [[nodiscard]] ACT_HD Shape<Real> start_of(Candidate candidate) const {
    const Shape<Real> shape = batch_.layout.template shape<Real>(atom_of(candidate));
    const bool as_given = settings_.refine == Refine::off && batch_.layout.block_count == 0;
    return as_given ? shape : bounds().clamp(shape);
  }

  /// Neighbouring cells mostly hold the same peak again, and refining those would gain nothing.
  [[nodiscard]] ACT_HD Candidate next_unlike(Candidate candidate, const Shape<Real>& a, const Shape<Real>& b) const {
    do {
      candidate = shortlist_.best(candidate);
    } while (candidate != 0 && larger(overlap(start_of(candidate), a), overlap(start_of(candidate), b)) > Real(0.5));
    return candidate;
  }

  /// `energy` is that of the residual, from which the atom is not subtracted.
  ACT_HD void improve(Component<Real>& atom, Real energy, int steps) const {
    const bool significant = atom.significant;
    atom = improved(team_, settings_, residual_, atom.shape, atom.index, energy, energy_, stored_.signal_energy, steps);
    atom.significant = significant;
  }

  /// It stands apart from the object so that a GPU has one copy of it, and keeps the object in registers.
  ACT_HD_OUTLINED static Component<Real> improved(Team team, const FitSettings<Real>& settings, Residual<Real> residual,
                                                  Shape<Real> start, std::uint32_t index, Real energy, Real left,
                                                  Real signal, int steps) {
    const Objective<Real> before = objective_with(settings, left / signal);
    const Climbed<Real> top =
        team.climb(residual, {before, bounds_within(settings, residual.length), start, energy, steps, residual.length});
    Component<Real> atom{{}, {}, 0, {}, index, true};
    adopt(atom, top, objective_with(settings, (energy - before.value(top.sums).gain) / signal));
    return atom;
  }

  /// Passes of a few BFGS steps on each atom, while they take at least `enough` of the residual's energy.
  /// With a focus, which is the newest atom, only on those that overlap it.
  ACT_HD void refit_each(int passes, Real enough, const Shape<Real>* focus) {
    ACT_KEEP_LOOP
    for (int pass = 0; pass < passes; ++pass) {
      const Real before = energy_;
      unsigned chosen = 0;
      ACT_KEEP_LOOP
      for (int i = 0; i < count_; ++i, chosen >>= 1) {
        if (i % 32 == 0) chosen = focus != nullptr ? disturbed_by(*focus, i) : ~0U;
        if ((chosen & 1) == 0) continue;
        // The newest atom is at its best already, unless the others have moved.
        const bool newest = focus != nullptr && i == count_ - 1;
        if (newest && before - energy_of(team_, residual_) < enough * before) break;
        refit(i);
      }
      energy_ = energy_of(team_, residual_);
      if (before - energy_ < enough * before) break;
    }
  }

  ACT_HD void refit(int i) {
    Component<Real> atom = atoms_[i];
    team_.add(residual_, atom.shape, atom.amplitude);
    improve(atom, energy_ + atom.energy, tuning::refit_steps);
    team_.add(residual_, atom.shape, -atom.amplitude);
    publish(team_, atoms_[i], atom);
  }

  /// A bit for each of 32 atoms.
  [[nodiscard]] ACT_HD unsigned disturbed_by(const Shape<Real>& focus, int first) const {
    unsigned chosen = 0;
    ACT_KEEP_LOOP
    for (int k = team_.part().rank(); k < smaller(count_ - first, 32); k += Team::Part::size())
      chosen |= disturbs(focus, atoms_[first + k].shape) ? 1U << k : 0;
    return team_.part().sum(chosen);
  }

  [[nodiscard]] ACT_HD bool disturbs(Shape<Real> a, Shape<Real> b) const {
    // The window cuts a wide atom short, which broadens its spectrum.
    const Real widest = Real(residual_.length) / 6;
    a.width = smaller(a.width, widest);
    b.width = smaller(b.width, widest);
    const Real direct = overlap(a, b);
    const Real mirrored = settings_.complex ? 0 : overlap(a, Shape<Real>{b.time, -b.frequency, b.width, -b.chirp});
    // A long window has more atoms, and each costs more to refit, so there the slightly disturbed wait for the end.
    const Real longer = larger(Real(residual_.length) / 512, Real(1));
    return direct + mirrored > smaller(Real(1e-6) * square(square(longer)) * longer, Real(0.03));
  }

  ACT_HD void refit_jointly(const Shape<Real>& focus, tuning::JointEffort effort) {
    JointFit<Real, Team> fit(team_, residual_,
                             batch_.residual_at(residual_.re + batch_.residual_size() / 2, residual_.length), atoms_,
                             batch_.workspaces[window_], objective(energy_), bounds());
    energy_ = fit.run(count_, focus, effort.steps, effort.tolerance);
  }

  ACT_HD void part_newest() {
    int partner = -1;
    for (int i = 0; i + 1 < count_; ++i) {
      const bool is_stronger = atoms_[i].significant && (partner < 0 || atoms_[i].energy > atoms_[partner].energy);
      if (is_stronger && may_be_two_events(atoms_[i], atoms_[count_ - 1], energy_, residual_.length)) partner = i;
    }
    if (partner < 0) return;
    Component<Real> earlier = atoms_[partner];
    Component<Real> newer = atoms_[count_ - 1];
    const PairFit<Real, Team> fit(team_, residual_, objective(energy_), bounds());
    if (!fit.run(earlier, newer, energy_, residual_.length)) return;
    publish(team_, atoms_[partner], earlier);
    publish(team_, atoms_[count_ - 1], newer);
    energy_ = energy_of(team_, residual_);
  }

  ACT_HD void refit_around(const Shape<Real>& newest) {
    if (count_ == 1) return;
    if (settings_.parts_pairs) part_newest();
    if (fits_jointly()) return refit_jointly(newest, tuning::after_new_atom());
    refit_each(settings_.refit_passes, tuning::settling_share<Real>, &newest);
  }

  ACT_HD void polish() {
    const Real enough = residual_.length > tuning::long_window ? tuning::long_window_polishing_share<Real>
                                                               : tuning::window_polishing_share<Real>;
    refit_each(2 * settings_.refit_passes + 2, enough, nullptr);
    if (!fits_jointly()) return;
    const int stride = count_ > max_joint_atoms ? max_joint_atoms / 2 : count_;
    for (int i = 0; i < count_; i += stride) {
      refit_jointly(Shape<Real>(atoms_[i].shape), tuning::at_the_end());
    }
  }

  ACT_HD void judge_newest() {
    const bool significant = beats_noise(team_, residual_, settings_, atoms_[count_ - 1]);
    publish(team_, atoms_[count_ - 1].significant, significant);
    publish(team_, stored_.misses, significant ? 0 : stored_.misses + 1);
  }

  ACT_HD void remove(int index) {
    team_.add(residual_, atoms_[index].shape, atoms_[index].amplitude);
    energy_ = energy_of(team_, residual_);
    --count_;
    team_.sync();
    if (team_.rank() == 0) {
      for (int i = index; i < count_; ++i) atoms_[i] = atoms_[i + 1];
    }
    team_.sync();
  }

  /// Drops the atom that others can best stand in for.
  ACT_HD void prune() {
    int weakest = 0;
    Real least = 0;
    for (int i = 0; i < count_; ++i) {
      Real shared = 0;
      for (int j = 0; j < count_; ++j)
        shared = j == i ? shared : larger(shared, overlap(atoms_[i].shape, atoms_[j].shape));
      const Real loss = atoms_[i].energy * square(1 - shared);
      if (i > 0 && loss >= least) continue;
      weakest = i;
      least = loss;
    }
    const Shape<Real> gone = atoms_[weakest].shape;
    remove(weakest);
    refit_jointly(gone, tuning::after_pruning());
  }

  /// Rescores stale candidates from the top down, until one holds its place or none is good enough.
  [[nodiscard]] ACT_HD bool shortlist_serves() const {
    if (settings_.reuse_ratio == 0) return false;
    const auto score = [&](const auto& part, const Shape<Real>& shape) {
      const Real gain = objective(energy_).value(part.plain_sums(residual_, shape, near_reach<Real>)).gain;
      return larger(float(gain), 1e-30F);
    };
    const auto enough = float(settings_.reuse_ratio * stored_.search_best);
    Candidate exact_from = ~Candidate(0);
    ACT_KEEP_LOOP
    while (true) {
      const Candidate top = shortlist_.best();
      if (!(score_of(top) > enough)) return false;
      if (top >= exact_from) return true;
      exact_from = make_candidate(larger(tuning::review_share * score_of(top), enough), ~std::uint32_t(0));
      shortlist_.rescore(
          exact_from, [&](Candidate candidate) { return start_of(candidate); }, score);
    }
  }

  ACT_HD bool stop_if_close_enough() {
    const Real share_left = energy_ / stored_.signal_energy;
    const bool on_target = share_left <= settings_.target_ratio;
    const bool at_rounding = share_left <= tuning::rounding<Real>;
    if (on_target || at_rounding) stop(on_target ? StopReason::snr : StopReason::exhausted);
    return on_target || at_rounding;
  }

  ACT_HD void store() const {
    team_.sync();
    if (team_.rank() == 0) {
      stored_.residual_energy = energy_;
      stored_.atoms = count_;
    }
    team_.sync();
  }

  ACT_HD void stop(StopReason reason) const {
    team_.sync();
    if (team_.rank() == 0) {
      stored_.stop = reason;
      stored_.active = stored_.needs_search = false;
    }
    team_.sync();
  }

  Team team_;
  const Batch<Real>& batch_;
  const FitSettings<Real>& settings_;
  int window_;
  WindowState<Real>& stored_;
  Component<Real>* atoms_;
  Residual<Real> residual_;
  Shortlist<Team> shortlist_;
  Real energy_;
  int count_;
};

}  // namespace act::detail
