// The steps of the pursuit on one view, as every back end runs them: open, take until a search is needed, close.
#pragma once

#include "core/fit/view_candidates.hpp"

namespace act::detail {

template <class Real, class Team>
class ViewFit : public ViewCandidates<Real, Team> {
 public:
  using ViewCandidates<Real, Team>::ViewCandidates;

  /// Forms the residual from the samples and the atoms so far. No strip has been searched yet.
  ACT_HD_OUTLINED void open() const {
    const double scale = this->largest_value();
    for (int row = team_.rank(); row < view_.rows; row += Team::size()) state_.rows[row] = {};
    if (team_.rank() == 0) {
      state_.scale = scale;
      state_.due = 0;
      state_.veil = 0;
      state_.count = state_.changes = state_.kept[0] = state_.kept[1] = state_.kept[2] = 0;
      state_.last_looks = 0;
      state_.searches = view_.concludes ? 1 : 0;
      state_.looking = state_.polished = false;
      batch_.active[slot_] = 1;
    }
    team_.sync();
    this->set_goals();
    for (const int source : view_.sources) {
      if (source >= 0) this->inherit(batch_.lists[source]);
    }
    this->measure(0, view_.rows - 1);
    this->forget_candidates();
    if (by_noise()) this->draw_veil();
    for (const int source : view_.sources) {
      if (source >= 0) this->miss_dropped(batch_.lists[source]);
    }
  }

  /// Takes atoms, the strongest first, until some strips need a search or nothing is left to do. The view is active.
  ACT_HD void advance() const {
    this->read_search();
    ACT_KEEP_LOOP
    while (true) {
      const Survey found = this->survey();
      // Far more changes than any fit needs: this only guards against atoms that keep displacing each other.
      const bool spent = state_.changes > tuning::most_changes_an_atom * batch_.shape.capacity;
      const Real sure = digs() ? state_.attempt : larger(state_.attempt, tuning::sure_share<Real> * state_.least);
      const Real hidden = found.hidden < sure ? 0 : this->reuse() * found.hidden;
      if (!spent && found.best != 0 && score_of(found.best) >= larger(state_.looking ? state_.attempt : sure, hidden)) {
        consider(found.strip, found.best);
        continue;
      }
      const std::uint64_t due = spent ? 0 : this->strips_hiding(larger(sure, hidden));
      if (due == 0 && !state_.polished) {
        polish();
        continue;
      }
      if (due == 0 && !spent && by_noise() && this->veil_now() < state_.veil / 2) {
        this->draw_veil();
        for (int strip = team_.rank(); strip < strips_.count; strip += Team::size())
          state_.strips[strip] = this->unsearched(1e20);
        team_.sync();
        continue;
      }
      const std::uint64_t changed = due == 0 && view_.level.exhaustive && !spent ? this->strips_changed() : 0;
      // Most of the weaker candidates fail, and every search names them again, so they wait until the end.
      const bool looks = due == 0 && !spent && sure > state_.attempt && state_.last_looks < (changed != 0 ? 2 : 1);
      publish(team_, state_.last_looks, state_.last_looks + looks);
      publish(team_, state_.looking, looks);
      if (looks && changed == 0) continue;
      return this->request(due | changed, changed | (due & this->strips_wanting_chirps()));
    }
  }

  /// Gives up the atoms that are not to be kept, and leaves the rows' figures for the next pass.
  ACT_HD_OUTLINED void close() const {
    if (this->fits_jointly() && batch_.settings.extra_atoms > 0) trim();
    for (int i = state_.count - 1; i >= 0; --i) {
      if (atoms_[i].standing == Standing::held || is_deferred(atoms_[i])) this->remove(i);
    }
    this->measure(0, view_.rows - 1);
    this->keep_in_members(&Row::residual_energy);
    this->keep_in_members(&Row::band_residual_energy);
    for (int row = team_.rank(); row < view_.rows; row += Team::size()) this->conclude(row);
    for (int i = team_.rank(); i < state_.count; i += Team::size()) {
      if (!atoms_[i].frozen) atoms_[i].range = this->range_of(atoms_[i].shape);
    }
    if (team_.rank() == 0) batch_.lists[batch_.first_view + slot_].count = state_.count;
    if (!view_.concludes) return;
    if (view_.level.last) this->measure_noise();
    if (batch_.shape.band) this->measure_beside_band();
  }

 private:
  using Base = ViewCandidates<Real, Team>;
  using Base::atoms_, Base::batch_, Base::residual_, Base::slot_, Base::state_, Base::strips_, Base::team_, Base::view_,
      Base::by_noise, Base::digs, Base::is_shown, Base::no_candidate, Base::review, Base::spend, Base::start_of;
  using typename Base::Survey;

  /// The search weighs every chirp as it does the plain atom, though some pass through louder noise. From a filter's
  /// stop band they would outrank the very event that they cross, and take it in slices. Such a one is marked down.
  [[nodiscard]] ACT_HD_OUTLINED Candidate weighed_along_sweep(Candidate candidate, int strip) const {
    const Shape<Real> shape = start_of(candidate, strip);
    const Shape<Real> plain{shape.time, shape.frequency, shape.width, 0};
    if (batch_.band.clamp(plain).chirp != 0 || shape.chirp == 0) return candidate;
    const Real share = this->unit_of(plain) / this->unit_of(shape);
    const Real listed = score_of(candidate);
    if (share >= tuning::least_true_share<Real>) return share * listed < state_.attempt ? 0 : candidate;
    // It may have been marked down already.
    const Real score = share * this->rescored(candidate, strip);
    if (score < state_.attempt) return 0;
    return score < tuning::least_true_share<Real> * listed ? make_candidate(float(score), atom_of(candidate))
                                                           : candidate;
  }

  /// A steady atom depends on where the edges fell, so it is taken only where the signal clearly bears it out.
  ACT_HD void try_steady(Placed<Real>& atom, Real widening) const {
    const Real enough =
        tuning::steady_margin<Real> * smaller(atom.energy, this->around(atom.shape).residual - atom.energy);
    if (widening < enough) return;
    Placed<Real> steady = atom;
    this->copy_loads(this->trial_loads(1), this->trial_loads(0));
    this->improve(steady, this->trial_loads(0), 0, tuning::first_steps, true);
    // Half of an event, with the rest beyond an edge, would end in a step.
    const Real width = steady.shape.width;
    const bool is_all_there =
        width > Real(view_.length) / 2 || this->to_open_edge(steady.shape.time) > tuning::shared_widths<Real> * width;
    if (!is_all_there || steady.energy - atom.energy <= enough) return;
    atom = steady;
    this->copy_loads(this->trial_loads(0), this->trial_loads(1));
  }

  /// A spike on a wandering baseline stands out as the candidate, but not once refinement has let the slow noise in.
  [[nodiscard]] ACT_HD Real bar_for(const Shape<Real>& refined, const Shape<Real>& candidate, Real score) const {
    const bool stood_out = candidate.chirp == 0 && score > state_.least;
    const Real bar = this->least_for(refined);
    return stood_out ? smaller(bar, this->least_for(candidate)) : bar;
  }

  /// Rescores a candidate, and if it holds its place makes an atom of it.
  ACT_HD void consider(int strip, Candidate candidate) const {
    const int row = this->payer_for(this->row_of_strip(strip));
    const auto& known = state_.strips[strip];
    const bool changed = state_.changes != known.searched_at;
    if (known.exact_at != state_.changes || score_of(candidate) < known.exact_from) {
      const float least = tuning::review_share * score_of(candidate);
      if (this->rescored(candidate, strip) < tuning::still_valid * score_of(candidate)) {
        if (changed) spend(strip, candidate);
        review(strip, no_candidate, make_candidate(least, ~std::uint32_t(0)));
        publish(team_, state_.strips[strip].exact_at, state_.changes);
        publish(team_, state_.strips[strip].exact_from, least);
        return;
      }
    }

    const Candidate weighed = by_noise() && !is_shown() ? weighed_along_sweep(candidate, strip) : candidate;
    if (weighed != candidate) {
      spend(strip, candidate);
      return review(strip, candidate, no_candidate, weighed);
    }

    const Shape<Real> first = start_of(candidate, strip);
    if (!is_shown() && !this->shows_in_samples(first)) {
      if (changed) spend(strip, candidate);
      return review(strip, candidate, no_candidate);
    }
    Placed<Real> best{};
    Real best_widening = 0;
    Candidate start = candidate;
    ACT_KEEP_LOOP
    for (int tried = 1; start != 0; ++tried) {
      Placed<Real> atom{};
      const Shape<Real> from = start_of(start, strip);
      this->place(atom, {from, {}, 0, {}, atom_of(start), true});
      atom.row = view_.first_row + row;
      this->copy_loads(nullptr, this->trial_loads(0));
      const Real widening =
          this->improve(atom, this->trial_loads(0), 0, batch_.settings.refine == Refine::off ? 0 : tuning::first_steps,
                        from.width > this->widest())
              .widening;
      if (tried == 1 || atom.energy > best.energy) {
        best = atom;
        best_widening = widening;
        this->copy_loads(this->trial_loads(0), this->trial_loads(1));
      }
      start = tried < batch_.settings.starts ? this->next_unlike(strip, start, from, best.shape) : 0;
    }
    const bool pressed = best.shape.width > Real(0.98) * this->widest() && best.shape.width <= this->widest();
    if (pressed && !view_.concludes && batch_.settings.refine != Refine::off) try_steady(best, best_widening);
    if (by_noise()) best.bar = bar_for(best.shape, first, score_of(candidate));
    const bool worth = this->is_worth_keeping(best);
    const bool taken = worth || (digs() && best.energy > state_.rows[row].rounding);
    if (taken || changed) spend(strip, candidate);
    review(strip, candidate, no_candidate);
    if (!taken) return;
    if (!worth) best.standing = Standing::held;
    this->take(best, this->trial_loads(1));
    publish(team_, state_.polished, false);
    if (batch_.settings.parts_pairs && best.standing == Standing::kept) this->part_newest();
    if (this->fits_jointly()) this->refit_jointly(best.shape, tuning::after_new_atom());
    this->settle(tuning::settling_share<Real>, tuning::refits_an_atom * batch_.settings.refit_passes);
  }

  ACT_HD_OUTLINED void polish() const {
    const int most = batch_.settings.refit_passes * (state_.count + 2);
    this->settle(view_.level.last ? tuning::polishing_share<Real> : tuning::settling_share<Real>, most);
    if (this->fits_jointly() && view_.level.last && state_.changes > 0) {
      for (int i = 0; i < state_.count; i += max_joint_atoms / 4) {
        if (!atoms_[i].frozen) this->refit_jointly(Shape<Real>(atoms_[i].shape), tuning::at_the_end());
      }
      this->settle(tuning::polishing_share<Real>, most);
    }
    publish(team_, state_.polished, true);
  }

  /// Drops the atoms that others can best stand in for, where there are more than may be kept.
  ACT_HD_OUTLINED void trim() const {
    while (true) {
      Candidate weakest = 0;
      for (int i = team_.rank(); i < state_.count; i += Team::size()) {
        const int row = this->row_of(atoms_[i]);
        if (atoms_[i].frozen || atoms_[i].standing != Standing::kept || !this->is_overfull(row)) continue;
        Real shared = 0;
        for (int j = 0; j < state_.count; ++j) {
          if (j != i && !atoms_[j].frozen) shared = larger(shared, overlap(atoms_[i].shape, atoms_[j].shape));
        }
        const auto loss = float(atoms_[i].energy * square(1 - shared));
        weakest = larger(weakest, make_candidate(1 / (loss + 1e-30F), std::uint32_t(i)));
      }
      weakest = team_.max(weakest);
      if (weakest == 0) return polish();
      const Shape<Real> gone = atoms_[atom_of(weakest)].shape;
      this->remove(int(atom_of(weakest)));
      this->refit_jointly(gone, tuning::after_pruning());
    }
  }

  /// Whether an edge hides so much of an atom that the neighbour will have found the same event.
  [[nodiscard]] ACT_HD bool is_deferred(const Placed<Real>& atom) const {
    const Shape<Real>& shape = atom.shape;
    return view_.defers && !atom.frozen && shape.width <= this->widest() && this->zone_of(this->row_of(atom)) != 1 &&
           this->to_open_edge(shape.time) < tuning::shared_widths<Real> * shape.width;
  }
};

}  // namespace act::detail
