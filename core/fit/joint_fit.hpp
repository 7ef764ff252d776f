// Levenberg-Marquardt on all the parameters of a group of atoms at once.
#pragma once

#include "core/fit/joint_equations.hpp"
#include "core/fit/objective.hpp"

namespace act::detail {

template <class Real, class Team>
class JointFit {
 public:
  /// `spare` has the residual's layout, and holds it meanwhile with the atoms put back.
  ACT_HD JointFit(const Team& team, const Residual<Real>& residual, const Residual<Real>& spare, Component<Real>* atoms,
                  JointWorkspace<Real>& work, const Objective<Real>& objective, const Bounds<Real>& bounds)
      : team_(team),
        residual_(residual),
        spare_(spare),
        atoms_(atoms),
        work_(work),
        notes_(team.quickest(work.notes)),
        objective_(objective),
        bounds_(bounds) {}

  /// Refits the atoms that overlap `focus` most, which is all of them when there are few. Returns the energy left.
  ACT_HD_OUTLINED Real run(int atom_count, const Shape<Real>& focus, int max_steps, Real tolerance) const {
    // A GPU keeps a copy in registers.
    return JointFit(*this).descend(atom_count, focus, max_steps, tolerance);
  }

 private:
  ACT_HD Real descend(int atom_count, const Shape<Real>& focus, int max_steps, Real tolerance) {
    choose_members(atom_count, focus);
    Real energy = energy_of(team_, residual_);
    Real cost = energy + penalty_of(notes_.current);
    combine(residual_, notes_.current, 1, spare_);
    Real damping = Real(1e-3);
    bool is_current = true;  // the residual; the equations are formed before a trial replaces it
    ACT_KEEP_LOOP
    for (int steps = 0; steps < max_steps && damping < Real(1e3); ++steps) {
      if (is_current) linearise();
      is_current = false;
      const Real trial_penalty = solve(damping) ? propose() : Real(-1);
      if (trial_penalty >= 0) combine(spare_, notes_.trial, -1, residual_);
      const Real trial_energy = energy_of(team_, residual_);
      const Real fall = trial_penalty < 0 ? 0 : cost - trial_energy - trial_penalty;
      if (!(fall > 0)) {
        damping *= 5;
        continue;
      }
      team_.copy(notes_.current, notes_.trial);
      team_.sync();
      is_current = true;
      energy = trial_energy;
      cost -= fall;
      if (fall < tolerance * cost && damping < Real(0.02)) break;
      damping = larger(damping / 4, 8 * epsilon<Real>);
    }
    if (!is_current) combine(spare_, notes_.current, -1, residual_);
    store_members();
    return energy;
  }

  [[nodiscard]] ACT_HD const Component<Real>& member(int m) const { return notes_.current[m]; }
  [[nodiscard]] ACT_HD Real penalty(int m) const { return objective_.penalty(member(m).envelope[0]); }
  [[nodiscard]] ACT_HD int unknowns() const { return parameters_per_atom * members_; }

  ACT_HD void choose_members(int atom_count, const Shape<Real>& focus) {
    members_ = smaller(atom_count, max_joint_atoms);
    team_.sync();
    // Distant atoms all overlap by nothing, so nearness in time settles their order.
    const auto closeness = [&](int i) {
      return overlap(focus, atoms_[i].shape) + Real(1e-9) / (1 + std::abs(focus.time - atoms_[i].shape.time));
    };
    if (team_.rank() == 0 && atom_count > members_) {
      Real* const scores = notes_.step;
      for (int i = 0; i < atom_count; ++i) {
        const Real score = closeness(i);
        int place = smaller(i, members_);
        for (; place > 0 && scores[place - 1] < score; --place) {
          if (place == members_) continue;
          scores[place] = scores[place - 1];
          notes_.members[place] = notes_.members[place - 1];
        }
        if (place == members_) continue;
        scores[place] = score;
        notes_.members[place] = i;
      }
    }
    team_.sync();
    for (int m = team_.rank(); m < members_; m += Team::size()) {
      if (atom_count == members_) notes_.members[m] = m;
      notes_.current[m] = atoms_[notes_.members[m]];
    }
    team_.sync();
  }

  ACT_HD void linearise() const {
    Support covered{residual_.length, 0};
    for (int m = team_.part().rank(); m < members_; m += Team::Part::size()) {
      const Support range = support(member(m).shape, residual_.length);
      covered = {smaller(covered.first, range.first), larger(covered.last, range.last)};
    }
    covered = {-team_.part().max(-covered.first), team_.part().max(covered.last)};
    team_.gram(notes_.current, members_, residual_, covered, work_);
  }

  /// False if rounding has made the system indefinite.
  [[nodiscard]] ACT_HD bool solve(Real damping) const {
    const int n = unknowns();
    team_.sync();
    for (int i = team_.rank(); i < n; i += Team::size()) {
      const int m = i / parameters_per_atom;
      const int parameter = i % parameters_per_atom;
      const Component<Real>& atom = member(m);
      Real diagonal = work_.gram[i * system_stride + i];
      Real pull = work_.gram[i * system_stride + n];
      const Real natural = atom.envelope[0] * (parameter < 2 ? 1 : norm(atom.amplitude));
      const Real floor = Real(parameter % 2 == 0 || parameter < 2 ? 0.02 : 1e-6) * natural + Real(1e-20);
      diagonal += damping * (diagonal + floor);
      if (parameter < 2) {
        diagonal += penalty(m);
        pull -= penalty(m) * (parameter == 0 ? atom.amplitude.re : atom.amplitude.im);
      } else if (blocked(bounds_, atom.shape, parameter - 2, pull)) {
        diagonal = Real(1e20);
      }
      notes_.diagonal[i] = diagonal;
      notes_.pull[i] = pull;
    }
    team_.sync();
    return team_.solve(work_, notes_, n);
  }

  /// Takes the step into notes_.trial, and returns the trial atoms' penalty.
  [[nodiscard]] ACT_HD Real propose() const {
    for (int m = team_.rank(); m < members_; m += Team::size()) {
      const Real* step = notes_.step + parameters_per_atom * m;
      Component<Real> atom = member(m);
      const Shape<Real> from = atom.shape;
      const Real room_before = (bounds_.low.time - from.time) / from.width;
      const Real room_after = (bounds_.high.time - from.time) / from.width;
      const Real moves[4] = {clamped(step[2], larger(room_before, Real(-1)), smaller(room_after, Real(1))), step[3],
                             clamped(step[4], Real(-0.7), Real(0.7)), step[5]};
      atom.shape = bounds_.clamp(Frame<Real>{from}.moved(from, moves));
      // The carrier stays where it was while the centre slides along it.
      atom.amplitude = (atom.amplitude + Complex<Real>{step[0], step[1]}) * from.carrier(atom.shape.time - from.time);
      const Real excess = std::sqrt(norm(atom.amplitude)) / objective_.most;
      if (excess > 1) atom.amplitude = atom.amplitude * (1 / excess);
      notes_.trial[m] = atom;
    }
    team_.sync();
    return penalty_of(notes_.trial);
  }

  [[nodiscard]] ACT_HD Real penalty_of(const Component<Real>* atoms) const {
    Real total = 0;
    for (int m = team_.part().rank(); m < members_; m += Team::Part::size())
      total += penalty(m) * norm(atoms[m].amplitude);
    return team_.part().sum(total);
  }

  /// to = from + sign * the atoms
  ACT_HD void combine(const Residual<Real>& from, const Component<Real>* atoms, Real sign,
                      const Residual<Real>& to) const {
    // With a few samples a thread, each atom's own loop would mostly wait for its first result.
    if (from.im == nullptr && from.length <= 4 * Team::size()) {
      for (int n = team_.rank(); n < from.length; n += 2 * Team::size()) {
        Real totals[2] = {};
        ACT_UNROLL_BY_FOUR
        for (int m = 0; m < members_; ++m) {
          const Shape<Real> shape = atoms[m].shape;
          ACT_UNROLL
          for (int k = 0; k < 2; ++k) {
            const Real u = Real(n + k * Team::size()) - shape.time;
            totals[k] += (atoms[m].amplitude * shape.carrier(u)).re * bell(square(u / shape.width));
          }
        }
        to.re[n] = from.re[n] + sign * totals[0];
        if (const int next = n + Team::size(); next < from.length) to.re[next] = from.re[next] + sign * totals[1];
      }
      return;
    }
    for (int n = team_.rank(); n < from.length; n += Team::size()) to.re[n] = from.re[n];
    for (int n = team_.rank(); from.im != nullptr && n < from.length; n += Team::size()) to.im[n] = from.im[n];
    ACT_KEEP_LOOP
    for (int m = 0; m < members_; ++m) team_.add(to, Shape<Real>(atoms[m].shape), atoms[m].amplitude * sign);
  }

  ACT_HD void store_members() const {
    team_.sync();
    ACT_KEEP_LOOP
    for (int m = team_.part_number(); m < members_; m += Team::parts()) {
      Component<Real> atom = member(m);
      const Sums<Real> sums = team_.part().sums(residual_, atom.shape);
      atom.energy = objective_.energy(sums, atom.amplitude);
      ACT_UNROLL
      for (int k = 0; k < 5; ++k) atom.envelope[k] = sums.envelope[k];
      if (team_.part().rank() == 0) atoms_[notes_.members[m]] = atom;
    }
    team_.sync();
  }

  Team team_;
  Residual<Real> residual_;
  Residual<Real> spare_;
  Component<Real>* atoms_;
  JointWorkspace<Real>& work_;
  JointNotes<Real>& notes_;
  Objective<Real> objective_;
  Bounds<Real> bounds_;
  int members_ = 0;
};

}  // namespace act::detail
