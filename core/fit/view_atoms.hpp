// A view's atoms: taking them over from the last pass, adding and removing them.
#pragma once

#include "core/fit/view_rows.hpp"

namespace act::detail {

template <class Real, class Team>
class ViewAtoms : public ViewRows<Real, Team> {
 public:
  using ViewRows<Real, Team>::ViewRows;

 protected:
  using Rows = ViewRows<Real, Team>;
  using Rows::atoms_, Rows::batch_, Rows::residual_, Rows::slot_, Rows::state_, Rows::strips_, Rows::team_, Rows::view_;

  [[nodiscard]] ACT_HD int row_of(const Placed<Real>& atom) const { return int(atom.row - view_.first_row); }

  /// The atom is in the batch's lists.
  [[nodiscard]] ACT_HD Load<Real>* loads_of(const Placed<Real>& atom) const {
    return batch_.loads + (&atom - batch_.atoms) * batch_.members();
  }
  /// Of the atom being tried (0) or of the best so far (1).
  [[nodiscard]] ACT_HD Load<Real>* trial_loads(int which) const {
    return batch_.trial_loads + (2 * slot_ + which) * batch_.members();
  }
  /// From null, zeros.
  ACT_HD void copy_loads(const Load<Real>* from, Load<Real>* to) const {
    if (!this->is_shared()) return;
    team_.sync();
    for (int c = team_.rank(); c < batch_.members(); c += Team::size())
      to[c] = from == nullptr ? Load<Real>{} : from[c];
    team_.sync();
  }

  [[nodiscard]] ACT_HD bool owns(const Placed<Real>& atom) const {
    return atom.row >= view_.first_row && atom.row < view_.first_row + view_.rows;
  }

  /// Where the atom is not zero, counted from this view's first sample.
  [[nodiscard]] ACT_HD Support reach_of(const Placed<Real>& atom) const {
    const int shift = int(atom.origin - view_.first);
    return {atom.range.first + shift, atom.range.last + shift};
  }

  /// Wider atoms are steady: no view sees enough of them to carry them on past its edges.
  [[nodiscard]] ACT_HD Real widest() const { return Real(batch_.settings.window) / 2; }

  /// Where an atom of this view is not zero.
  [[nodiscard]] ACT_HD Support range_of(const Shape<Real>& shape) const {
    if (batch_.shape.alone) return {0, view_.length};
    const int spills = view_.followed && shape.width <= widest() ? 1 : 0;
    const auto within = [&](Real time) {
      return int(
          std::floor(clamped(time, Real(-spills * view_.beyond[0]), Real(view_.length + spills * view_.beyond[1]))));
    };
    const Real half = reach<Real> * shape.width + 2 * batch_.settings.max_lag;
    return {within(shape.time - half + 1), within(shape.time + half + 1)};
  }

  /// The neighbours count on the part of an atom that reaches them, unless another pass is still to see it.
  [[nodiscard]] ACT_HD bool may_refit(const Placed<Real>& atom) const {
    if (batch_.settings.refine != Refine::joint || !owns(atom)) return false;
    if (atom.shape.width > widest()) return atom.origin == view_.first && (view_.followed || batch_.shape.alone);
    const Support range = reach_of(atom);
    const Real to_edge = this->to_open_edge(atom.shape.time + Real(atom.origin - view_.first));
    return (range.first >= 0 && range.last <= view_.length) ||
           (view_.followed && to_edge > tuning::shared_widths<Real> * atom.shape.width);
  }

  /// Adds `sign` times the part of a listed atom that lies in the view.
  ACT_HD_OUTLINED void add_placed(const Placed<Real>& atom, Real sign) const {
    const Support range = reach_of(atom);
    const int first = larger(range.first, 0);
    const int last = smaller(range.last, view_.length);
    if (first >= last) return;
    const Component<Real> moved = counted_from(atom, view_.first + first, true);
    team_.sync();
    this->add(this->part(first, last), moved.shape, moved.amplitude * sign, loads_of(atom));
    team_.sync();
  }

  /// Subtracts the last pass's atoms, and lists those of this view's rows.
  ACT_HD_OUTLINED void inherit(const AtomList& list) const {
    ACT_KEEP_LOOP
    for (int i = 0; i < list.count; ++i) {
      const Placed<Real>& listed = batch_.atoms[list.at + i];
      Placed<Real> atom = listed;
      if (atom.standing == Standing::dropped) continue;
      atom.frozen = !may_refit(atom);
      if (atom.frozen) {
        add_placed(listed, -1);
      } else {
        atom.unrest *= Real(square(atom.scale / state_.scale));
        atom.bar *= Real(square(atom.scale / state_.scale));
        place(atom, counted_from(atom, view_.first, !batch_.settings.zero_phase));
        if (!is_worth_keeping(atom)) atom.unrest = tuning::out_of_reach<Real>;
        this->add(residual_, atom.shape, -atom.amplitude, loads_of(listed));
      }
      if (owns(atom)) append(atom, loads_of(listed));
    }
  }

  ACT_HD void miss_dropped(const AtomList& list) const {
    ACT_KEEP_LOOP
    for (int i = 0; i < list.count; ++i) {
      if (batch_.atoms[list.at + i].standing != Standing::dropped) continue;
      const Component<Real> gone = counted_from(batch_.atoms[list.at + i], view_.first, false);
      disturb(gone.shape, gone.energy, -1);
    }
  }

  ACT_HD void place(Placed<Real>& atom, const Component<Real>& fitted) const {
    static_cast<Component<Real>&>(atom) = fitted;
    atom.origin = view_.first;
    atom.scale = state_.scale;
  }

  [[nodiscard]] ACT_HD bool is_worth_keeping(const Placed<Real>& atom) const {
    if (atom.standing == Standing::outside && batch_.shape.noise_bins > 0)
      return atom.energy > state_.least * state_.veil;
    const Real least = atom.bar > 0 ? atom.bar : state_.least;
    return atom.energy > larger(least, state_.rows[row_of(atom)].rounding);
  }

  /// Only with a noise floor.
  [[nodiscard]] ACT_HD Real least_for(const Shape<Real>& shape) const {
    // Noise offers far more chirped atoms than plain ones, so the best of them is stronger.
    const Real chirp_steps = std::abs(shape.chirp) * square(smaller(shape.width, Real(view_.length) / 8)) / Real(0.48);
    Real least = state_.least + tuning::chirp_toll<Real> * std::log(1 + chirp_steps);
    if (const Real lag = batch_.settings.max_lag; lag > 0) {
      least += batch_.settings.lag_toll * std::log(1 + 2 * lag * std::sqrt(squared_bandwidth(shape, widest())));
    }
    return least * this->unit_of(shape);
  }

  /// In steep noise an atom spills into bands that were far quieter. To take that out again is to find no event.
  [[nodiscard]] ACT_HD_OUTLINED bool shows_in_samples(Shape<Real> shape) const {
    if (batch_.shape.noise_bins == 0) return true;
    const Real least = tuning::least_showing<Real> * this->unit_of(shape);
    const Real enough =
        least * smaller(Real(1.77) * shape.width, Real(view_.length)) / (batch_.settings.complex ? 1 : 2);
    Real power = 0;
    ACT_KEEP_LOOP
    for (int c = 0; c < batch_.settings.channels && power <= enough; ++c) {
      Complex<Real> total{};
      Shape<Real> moved = shape;
      for (const View::Samples& tile : view_.tiles) {
        Real* re = batch_.samples + tile.at + std::size_t(tile.length) * c * batch_.settings.planes();
        const Residual<Real> samples{re, batch_.settings.complex ? re + tile.length : nullptr, tile.length};
        total = total + team_.correlate(samples, moved, support(moved, tile.length)) * Real(tile.scale / state_.scale);
        moved.time -= Real(tile.length);
      }
      power += norm(total);
    }
    return power > enough;
  }

  /// Subtracts a new atom.
  ACT_HD void take(const Placed<Real>& atom, const Load<Real>* loads) const {
    this->add(residual_, atom.shape, -atom.amplitude, loads);
    disturb(atom.shape, atom.energy, -1);
    append(atom, loads);
    this->measure_under(atom.shape);
  }

  ACT_HD_OUTLINED void remove(int index) const {
    const Placed<Real> atom = atoms_[index];
    this->add(residual_, atom.shape, atom.amplitude, loads_of(atoms_[index]));
    unlist(index);
    disturb(atom.shape, atom.energy, -1);
    this->measure_under(atom.shape);
  }

  /// About the share of a change in one atom that a refit of the other can take up.
  [[nodiscard]] ACT_HD Real coupling(Shape<Real> a, Shape<Real> b) const {
    if (square(a.time - b.time) > 16 * (square(a.width) + square(b.width))) return 0;
    // The view cuts a wide atom short, which broadens its spectrum.
    a.width = smaller(a.width, Real(view_.length) / 6);
    b.width = smaller(b.width, Real(view_.length) / 6);
    if (!batch_.settings.complex && a.frequency * b.frequency < 0) b = {b.time, -b.frequency, b.width, -b.chirp};
    return std::sqrt(overlap(a, b, Real(16)));
  }

  /// One thread's work.
  ACT_HD void count(const Placed<Real>& atom, int by) const {
    auto& tally = state_.rows[row_of(atom)];
    tally.stored += by;
    if (atom.standing == Standing::held) tally.held += by;
    if (atom.standing != Standing::kept) return;
    tally.kept += by;
    state_.kept[this->zone_of(row_of(atom))] += by;
  }

  ACT_HD void append(const Placed<Real>& atom, const Load<Real>* loads) const {
    copy_loads(loads, loads_of(atoms_[state_.count]));
    team_.copy(atoms_[state_.count], atom);
    team_.sync();
    if (team_.rank() == 0) {
      ++state_.count;
      count(atom, 1);
    }
    team_.sync();
  }

  ACT_HD_OUTLINED void unlist(int index) const {
    const int last = state_.count - 1;
    team_.sync();
    if (team_.rank() == 0) {
      count(atoms_[index], -1);
      state_.count = last;
    }
    for (int i = index; this->is_shared() && i < last; ++i) copy_loads(loads_of(atoms_[i + 1]), loads_of(atoms_[i]));
    for (int first = index; first < last; first += Team::size()) {
      const int i = first + team_.rank();
      const Placed<Real> next = atoms_[smaller(i + 1, last)];
      team_.sync();
      if (i < last) atoms_[i] = next;
      team_.sync();
    }
    team_.sync();
  }

  /// Tells the other atoms and the strips that the residual has changed by this much energy, in this shape.
  ACT_HD_OUTLINED void disturb(Shape<Real> shape, Real energy, int by) const {
    team_.sync();
    ACT_KEEP_LOOP
    for (int i = team_.rank(); i < state_.count; i += Team::size()) {
      Placed<Real>& atom = atoms_[i];
      if (i == by) continue;
      Shape<Real> other = atom.shape;
      other.time += Real(int(atom.origin - view_.first));
      const Real shared = energy * coupling(shape, other);
      if (shared > 0)
        atom.unrest += atom.frozen ? Real(smaller(shared * square(state_.scale / atom.scale), 1e30)) : shared;
    }
    const Real score = energy / this->unit_of(shape);
    ACT_KEEP_LOOP
    for (int strip = team_.rank(); strip < strips_.count; strip += Team::size()) {
      const Real middle = Real(strips_.start(strip)) + Real(strips_.length) / 2;
      const Real widths = larger(std::abs(shape.time - middle) - Real(strips_.length) / 2, Real(0)) / shape.width;
      if (widths < 4) state_.strips[strip].change += score * exponential(-square(widths));
    }
    if (team_.rank() == 0) ++state_.changes;
    team_.sync();
  }

 private:
  /// The atom in this view's scale, with its time counted from `origin`. Rounding that time would turn the carrier.
  [[nodiscard]] ACT_HD Component<Real> counted_from(const Placed<Real>& atom, std::int64_t origin, bool turn) const {
    Component<Real> moved = atom;
    const double time = double(atom.shape.time) + double(atom.origin - origin);
    const auto factor = Real(atom.scale / state_.scale);
    moved.shape.time = Real(time);
    moved.amplitude = atom.amplitude * factor;
    if (turn) moved.amplitude = moved.amplitude * atom.shape.carrier(Real(double(moved.shape.time) - time));
    moved.energy *= square(factor);
    return moved;
  }
};

}  // namespace act::detail
