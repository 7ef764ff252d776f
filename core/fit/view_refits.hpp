// Refining a view's atoms: each alone, in pairs, and many at once.
#pragma once

#include "core/fit/pair_fit.hpp"
#include "core/fit/shared_fit.hpp"
#include "core/fit/view_atoms.hpp"

namespace act::detail {

template <class Real, class Team>
class ViewRefits : public ViewAtoms<Real, Team> {
 public:
  using ViewAtoms<Real, Team>::ViewAtoms;

 protected:
  using Base = ViewAtoms<Real, Team>;
  using Base::atoms_, Base::batch_, Base::residual_, Base::slot_, Base::state_, Base::team_, Base::view_, Base::count,
      Base::coupling, Base::disturb, Base::is_worth_keeping, Base::loads_of, Base::place, Base::row_of, Base::unlist,
      Base::widest;
  using typename Base::Surroundings;

  struct Improvement {
    Real gained;
    Real widening;  ///< the slope of its energy with the logarithm of its width
  };

  /// Climbs from the atom's shape. It is not subtracted from the residual, but the rows count `taken` as gone.
  ACT_HD_OUTLINED Improvement improve(Placed<Real>& atom, Load<Real>* loads, Real taken, int steps, bool steady) const {
    const Team team = team_;
    const auto near = this->around(atom.shape);
    const Objective<Real> before = objective(near.residual, near);
    const Real energy = near.residual + taken;
    const Bounds<Real> limits = bounds(atom.shape, steady);
    Shape<Real> start = atom.shape;
    if (steps > 0 && taken == 0) start = limits.clamp(start);
    const ClimbRequest<Real> request{before, limits, start, energy, steps, near.samples};
    if (this->is_shared()) return improve_shared(atom, loads, taken, request, near);
    Climbed<Real> top = team.climb(Residual<Real>(residual_), request);
    if (place_in_band(atom, top.shape)) top.sums = this->sums_of(top.shape);
    const Real was = 2 * (atom.amplitude * top.first_correlation).re - taken;
    adopt(atom, top, objective(energy - before.value(top.sums).gain, near));
    Real slopes[4];
    before.gradient(top.sums, top.shape, atom.amplitude, slopes);
    return {2 * (atom.amplitude * top.sums.signal[0]).re - atom.energy - was, slopes[2]};
  }

  ACT_HD_OUTLINED Improvement improve_shared(Placed<Real>& atom, Load<Real>* loads, Real taken,
                                             ClimbRequest<Real> request, Surroundings near) const {
    Sums<Real>* scratch = batch_.plane_sums + slot_ * batch_.members() * batch_.settings.planes();
    SharedFit<Real, Team> fit(team_, this->all(residual_), batch_.settings, scratch, loads);
    Climbed<Real> top = fit.refine(request, norm(atom.amplitude) == 0);
    place_in_band(atom, top.shape);
    const Real was = 2 * (atom.amplitude * top.first_correlation).re - taken;
    const auto point = fit.adopt(atom, top.shape, objective(request.residual_energy - fit.at(top.shape).gain, near));
    return {2 * point.match - atom.energy - was, point.slope[2]};
  }

  /// Judges whether the atom, at this shape, lies in the band. Returns whether the shape had to move there.
  ACT_HD bool place_in_band(Placed<Real>& atom, Shape<Real>& shape) const {
    const Real outside = beyond_band(shape.frequency);
    // An event on the band's edge is measured to lie a little to one side of it or the other.
    const Real width = smaller(shape.width, Real(view_.length) / 4);
    const bool on_edge = std::abs(two_pi<Real> * outside * width) < tuning::band_edge_slack<Real>;
    if (atom.standing != Standing::held) atom.standing = on_edge ? Standing::kept : Standing::outside;
    if (on_edge) shape.frequency -= outside;
    return on_edge && outside != 0;
  }

  [[nodiscard]] ACT_HD Objective<Real> objective(Real left, const Surroundings& near) const {
    Objective<Real> local = objective_with(batch_.settings, left / larger(near.signal, Real(1e-30)));
    // Where the samples are silent, an atom may still have to take back the tail of another.
    local.most *= larger(near.peak, std::sqrt(near.residual / Real(near.samples)) + Real(1e-12));
    return local;
  }

  /// With `steady`, atoms may be as wide as the options allow. Otherwise, if no pass follows, one of the shape's time
  /// must end within the view.
  [[nodiscard]] ACT_HD Bounds<Real> bounds(const Shape<Real>& shape, bool steady) const {
    Bounds<Real> limits = batch_.settings.bounds;
    limits.high.time += Real(view_.length);
    if (steady || (view_.beyond[0] == 0 && view_.beyond[1] == 0)) return limits;
    const Real fitting = view_.followed ? widest() : this->to_open_edge(shape.time) / tuning::whole_widths<Real>;
    limits.high.width = clamped(smaller(fitting, widest()), limits.low.width, limits.high.width);
    return limits;
  }

  /// Refits the most disturbed atom, again and again, while that is likely to take `share` of the residual around it.
  ACT_HD_OUTLINED void settle(Real share, int most) const {
    if (batch_.settings.refine != Refine::joint) return;
    share *= batch_.settings.refit_share;
    Support changed{view_.rows, -1};
    ACT_KEEP_LOOP
    for (int refits = 0; refits < most; ++refits) {
      Candidate worst = 0;
      ACT_KEEP_LOOP
      for (int i = team_.part().rank(); i < state_.count; i += Team::Part::size()) {
        const Placed<Real>& atom = atoms_[i];
        const auto& tally = state_.rows[row_of(atom)];
        if (atom.frozen || !(atom.unrest > share * larger(tally.residual, tally.rounding))) continue;
        worst = larger(worst, make_candidate(float(atom.unrest), std::uint32_t(i)));
      }
      worst = team_.part().max(worst);
      if (worst == 0) break;
      const Shape<Real> shape = refit(int(atom_of(worst)));
      changed = {smaller(changed.first, this->row_at(shape.time - 3 * shape.width)),
                 larger(changed.last, this->row_at(shape.time + 3 * shape.width))};
    }
    if (changed.last >= 0) this->measure(changed.first, changed.last);
  }

  /// Tries whether the newest atom and a strong one beside it are two events that have been split wrongly.
  ACT_HD_OUTLINED void part_newest() const {
    const int newest = state_.count - 1;
    const auto near = this->around(atoms_[newest].shape);
    Candidate strongest = 0;
    ACT_KEEP_LOOP
    for (int i = team_.part().rank(); i < newest; i += Team::Part::size()) {
      const Placed<Real>& atom = atoms_[i];
      if (atom.frozen || atom.standing != Standing::kept) continue;
      if (may_be_two_events<Real>(atom, atoms_[newest], near.residual, near.samples))
        strongest = larger(strongest, make_candidate(float(atom.energy), std::uint32_t(i)));
    }
    strongest = team_.part().max(strongest);
    if (strongest == 0) return;
    const int partner = int(atom_of(strongest));
    Placed<Real> earlier = atoms_[partner];
    Placed<Real> newer = atoms_[newest];
    const Shape<Real> was = earlier.shape;
    const PairFit<Real, Team> fit(team_, residual_, objective(near.residual, near), bounds(was, false));
    if (!fit.run(earlier, newer, near.residual, near.samples)) return;
    // A refit alone judges whether each is still in the band and still worth its place.
    earlier.unrest = newer.unrest = tuning::out_of_reach<Real>;
    publish(team_, atoms_[partner], earlier);
    publish(team_, atoms_[newest], newer);
    disturb(was, smaller(newer.energy, near.residual), -1);
    this->measure(0, view_.rows - 1);
  }

  /// Levenberg-Marquardt on the atoms that overlap `focus` most.
  ACT_HD_OUTLINED void refit_jointly(Shape<Real> focus, tuning::JointEffort effort) const {
    JointWorkspace<Real>& work = batch_.workspaces[slot_];
    int members = 0;
    bool steady = false;
    for (Candidate closest = ~Candidate(0); members < max_joint_atoms; ++members) {
      Candidate next = 0;
      for (int i = team_.rank(); i < state_.count; i += Team::size()) {
        const Real shared = atoms_[i].frozen ? 0 : coupling(focus, atoms_[i].shape);
        const Candidate candidate = make_candidate(float(shared), std::uint32_t(i));
        if (shared > tuning::least_joint_coupling<Real> && candidate < closest) next = larger(next, candidate);
      }
      closest = team_.max(next);
      if (closest == 0) break;
      steady = steady || atoms_[atom_of(closest)].shape.width > widest();
      if (team_.rank() != 0) continue;
      work.places[members] = int(atom_of(closest));
      work.group[members] = atoms_[atom_of(closest)];
    }
    if (members < 2) return;
    team_.sync();
    auto near = this->around(focus);
    near.peak = 1;  // some of the atoms lie elsewhere in the view
    const Real before = energy_of(team_, residual_);
    JointFit<Real, Team> fit(team_, residual_, batch_.residual(slot_, 1), work.group, work,
                             objective(near.residual, near), bounds(focus, steady));
    const Real gained = before - fit.run(members, focus, effort.steps, effort.tolerance * near.residual / before);
    for (int m = team_.rank(); m < members; m += Team::size()) {
      Placed<Real>& atom = atoms_[work.places[m]];
      place(atom, work.group[m]);
      // A refit alone judges whether it is still in the band and still worth its place.
      const bool doubtful = beyond_band(atom.shape.frequency) != 0 || !is_worth_keeping(atom);
      atom.unrest = doubtful ? tuning::out_of_reach<Real> : 0;
    }
    disturb(focus, larger(gained, Real(0)) / Real(members), -1);
    this->measure(0, view_.rows - 1);
  }

 private:
  /// How far the frequency must fall for it, or its alias, to lie in the band.
  [[nodiscard]] ACT_HD Real beyond_band(Real frequency) const {
    if (!batch_.shape.band) return 0;
    const Real alias = frequency - std::rint(frequency);
    const Real sign = !batch_.settings.complex && alias < 0 ? -1 : 1;
    return alias - sign * clamped(sign * alias, batch_.band.low.frequency, batch_.band.high.frequency);
  }

  /// Returns the atom's new shape.
  ACT_HD Shape<Real> refit(int index) const {
    const Placed<Real> old = atoms_[index];
    Placed<Real> atom = old;
    Load<Real>* loads = loads_of(atoms_[index]);
    this->add(residual_, atom.shape, atom.amplitude, loads);
    const Real gained =
        larger(improve(atom, loads, old.energy, tuning::refit_steps, old.shape.width > widest()).gained, Real(0));
    if (atom.standing != Standing::held && !is_worth_keeping(atom)) {
      unlist(index);
      disturb(old.shape, old.energy, -1);
      return old.shape;
    }
    // Once the count is settled, or the row is full, an atom that has come into the band cannot be counted.
    const bool may_join = this->has_room(row_of(atom), 0) && state_.attempt < tuning::out_of_reach<Real>;
    if (old.standing == Standing::outside && !may_join) atom.standing = Standing::outside;
    this->add(residual_, atom.shape, -atom.amplitude, loads);
    atom.unrest = tuning::own_unrest<Real> * gained;
    team_.sync();
    if (team_.rank() == 0 && atom.standing != old.standing) {
      count(old, -1);
      count(atom, 1);
    }
    team_.copy(atoms_[index], atom);
    disturb(atom.shape, gained, index);
    return atom.shape;
  }
};

}  // namespace act::detail
