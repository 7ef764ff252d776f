// A view's candidates: asking for searches, rescoring what they found, and knowing what they may have missed.
#pragma once

#include "core/fit/view_totals.hpp"

namespace act::detail {

template <class Real, class Team>
class ViewCandidates : public ViewTotals<Real, Team> {
 public:
  using ViewTotals<Real, Team>::ViewTotals;

 protected:
  using Base = ViewTotals<Real, Team>;
  using Base::batch_, Base::residual_, Base::slot_, Base::state_, Base::strips_, Base::team_, Base::view_,
      Base::by_noise, Base::is_shown, Base::score_scale, Base::stored_row;

  /// Of the strips that take more atoms.
  struct Survey {
    Candidate best;
    int strip;
    Real hidden;
  };

  static constexpr Candidate no_candidate = ~Candidate(0);

  [[nodiscard]] ACT_HD Real reuse() const { return batch_.settings.reuse_ratio; }
  [[nodiscard]] ACT_HD Candidate* cells_of(int strip) const { return batch_.cells_of(slot_) + strip * strips_.cells; }

  [[nodiscard]] ACT_HD static typename ViewState<Real>::Strip unsearched(double most) {
    return {0, Real(most), 0, -1, 0, -1, 0};
  }

  ACT_HD void forget_candidates() const {
    const int reach = batch_.settings.window / strips_.length + 1;
    for (int strip = team_.rank(); strip < strips_.count; strip += Team::size()) {
      const int row = this->row_of_strip(strip);
      Real energy = 0;
      for (int other = larger(row - reach, 0); other <= smaller(row + reach, view_.rows - 1); ++other) {
        energy += state_.rows[other].residual;
      }
      const double most = by_noise() ? 1e20 : energy;
      state_.strips[strip] = unsearched(smaller(stored_row(row).top / score_scale(), most));
    }
    team_.sync();
  }

  /// Every atom spills a little into the quietest bands. What is far below the rest of the residual is left alone.
  [[nodiscard]] ACT_HD Real veil_now() const {
    Real left = 0;
    Real rounding = 0;
    for (int row = 0; row < view_.rows; ++row) {
      left += state_.rows[row].residual;
      rounding = larger(rounding, state_.rows[row].rounding);
    }
    return larger(tuning::veil_share<Real> * left / Real(view_.length * batch_.settings.channels),
                  rounding / state_.least);
  }

  ACT_HD_OUTLINED void draw_veil() const {
    publish(team_, state_.veil, veil_now());
    if (is_shown()) return;
    float* weights = batch_.noise_weights_of(slot_);
    for (int b = 0; b < batch_.layout.block_count; ++b) {
      const Block block = batch_.layout.blocks[b];
      for (int slot = team_.rank(); slot < block.slots; slot += Team::size()) {
        const Shape<Real> shape{Real(view_.length) / 2, (Real(block.bin(slot)) + Real(0.5)) / Real(block.size),
                                Real(block.width()), 0};
        weights[block.first_weight + slot] = batch_.weights[block.first_weight + slot] / float(this->unit_of(shape));
      }
    }
    team_.sync();
  }

  [[nodiscard]] ACT_HD_OUTLINED Shape<Real> start_of(Candidate candidate, int strip) const {
    Shape<Real> shape = batch_.layout.template shape<Real>(atom_of(candidate));
    if (is_shown()) shape.time += Real(shown_from(strip));
    if (batch_.settings.refine == Refine::off && batch_.layout.block_count == 0) return shape;
    Bounds<Real> limits = batch_.band;
    limits.high.time += Real(view_.length);
    return limits.clamp(shape);
  }

  [[nodiscard]] ACT_HD int shown_from(int strip) const {
    return strips_.start(strip) - (batch_.settings.window - strips_.length) / 2;
  }

  [[nodiscard]] ACT_HD_OUTLINED Probe<Real> probe_of(Candidate candidate, int strip) const {
    if (is_shown()) {
      const Shape<Real> shape = start_of(candidate, strip);
      return {shape, {}, float(1 / this->unit_of(shape))};
    }
    const std::uint32_t atom = atom_of(candidate);
    return Probe<Real>::of(Block(batch_.layout.block_of(atom)), atom, residual_.length, batch_.weights,
                           by_noise() ? batch_.noise_weights_of(slot_) : batch_.weights);
  }

  /// The score that it has now, or 0. `team` may be a part of the view's.
  template <class Part>
  [[nodiscard]] ACT_HD_OUTLINED float score(Part team, Probe<Real> probe, int strip) const {
    const Real rounding = state_.rows[this->row_of_strip(strip)].rounding;
    if (is_shown()) return exact_score(team, probe, rounding);
    const Real power = this->is_shared() ? this->all(residual_).power(team, probe.shape, probe.range)
                                         : norm(team.correlate(Residual<Real>(residual_), probe.shape, probe.range));
    const float weighed = float(power) * probe.weight;
    return weighed > rounding || by_noise() ? weighed : 0;
  }

  template <class Part>
  [[nodiscard]] ACT_HD_OUTLINED float exact_score(Part team, Probe<Real> probe, Real rounding) const {
    const Objective<Real> objective{0, batch_.settings.complex, batch_.settings.zero_phase};
    const Real gain = objective.value(team.plain_sums(residual_, probe.shape)).gain;
    return gain > rounding ? float(gain) * probe.weight : 0;
  }

  [[nodiscard]] ACT_HD float rescored(Candidate candidate, int strip) const {
    return score(team_, probe_of(candidate, strip), strip);
  }

  /// Finds the strip's best candidate, once `spent` has given way to `instead` and those from `least` up are rescored.
  ACT_HD_OUTLINED void review(int strip, Candidate spent, Candidate least, Candidate instead = 0) const {
    Candidate* cells = cells_of(strip);
    const int count = strips_.cells;
    team_.sync();
    if (least != no_candidate) {
      team_.rescore(
          cells, count, [least](Candidate cell) { return cell >= least; },
          [&](Candidate cell) { return probe_of(cell, strip); },
          [&](const auto& part, const Probe<Real>& probe) { return score(part, probe, strip); });
      team_.sync();
    }
    Candidate best = 0;
    for_own_samples(team_, {0, count}, [&](int i, bool is_inside) {
      Candidate cell = is_inside ? cells[i] : 0;
      if (cell == spent) cells[i] = cell = instead;
      best = larger(best, cell);
    });
    publish(team_, state_.strips[strip].best, team_.max(best));
  }

  /// A cell that has lost this candidate may hold others that no search has named.
  ACT_HD void spend(int strip, Candidate candidate) const {
    publish(team_, state_.strips[strip].hidden, larger(state_.strips[strip].hidden, Real(score_of(candidate))));
  }

  ACT_HD void read_search() const {
    const std::uint64_t due = state_.due;
    ACT_KEEP_LOOP
    for (int strip = 0; strip < strips_.count; ++strip) {
      if ((due >> strip & 1) == 0) continue;
      // A search of windows names its atom, but gives no score.
      review(strip, no_candidate, is_shown() ? 1 : no_candidate);
      if (team_.rank() != 0) continue;
      auto& found = state_.strips[strip];
      const bool chirped = (state_.chirped >> strip & 1) != 0;
      // What the other chirps may hide is left to the last search.
      const Real owed = chirped || !view_.level.exhaustive ? 0 : larger(found.change, by_noise() ? 0 : found.hidden);
      found = {found.best,
               0,
               owed,
               state_.changes,
               chirped ? Real(score_of(found.best)) : found.chirped_best,
               chirped ? state_.changes : -1,
               0};
    }
    team_.sync();
  }

  [[nodiscard]] ACT_HD bool is_open(int number) const {
    const auto& strip = state_.strips[number];
    const int row = this->row_of_strip(number);
    const Real most = larger(Real(score_of(strip.best)), larger(strip.hidden, strip.change));
    return this->takes_more(this->payer_for(row)) && (by_noise() || most > state_.rows[row].rounding);
  }

  [[nodiscard]] ACT_HD Survey survey() const {
    const typename Team::Part part = team_.part();
    Survey own{0, 0, 0};
    ACT_KEEP_LOOP
    for (int strip = part.rank(); strip < strips_.count; strip += Team::Part::size()) {
      if (!is_open(strip)) continue;
      own.hidden = larger(own.hidden, state_.strips[strip].hidden);
      if (state_.strips[strip].best <= own.best) continue;
      own.best = state_.strips[strip].best;
      own.strip = strip;
    }
    const Candidate best = part.max(own.best);
    return {best, part.max(own.best == best ? own.strip : 0), part.max(own.hidden)};
  }

  template <class Test>
  [[nodiscard]] ACT_HD std::uint64_t open_strips(Test test) const {
    const typename Team::Part part = team_.part();
    unsigned long long chosen = 0;
    ACT_KEEP_LOOP
    for (int strip = part.rank(); strip < strips_.count; strip += Team::Part::size()) {
      if (test(state_.strips[strip]) && is_open(strip)) chosen |= 1ULL << strip;
    }
    return part.sum(chosen);
  }

  [[nodiscard]] ACT_HD std::uint64_t strips_hiding(Real score) const {
    return open_strips(
        [&](const auto& strip) { return strip.hidden >= (strip.searched_at < 0 ? state_.attempt : score); });
  }

  [[nodiscard]] ACT_HD std::uint64_t strips_changed() const {
    return open_strips([&](const auto& strip) { return strip.change > tuning::least_change<Real> * state_.attempt; });
  }

  [[nodiscard]] ACT_HD std::uint64_t strips_wanting_chirps() const {
    return open_strips([&](const auto& strip) {
      return is_shown() || batch_.layout.blocks[0].rows == 1 || strip.searched_at < 0 ||
             (!by_noise() && strip.hidden < tuning::chirp_share<Real> * strip.chirped_best);
    });
  }

  ACT_HD void request(std::uint64_t due, std::uint64_t chirped) const {
    team_.sync();
    ACT_KEEP_LOOP
    for (int strip = 0; strip < strips_.count; ++strip) {
      const bool wanted = (due >> strip & 1) != 0;
      // The chirps that a search leaves out keep their candidates.
      const bool cleared = (chirped >> strip & 1) != 0;
      Candidate* cells = cells_of(strip);
      for (int i = team_.rank(), count = cleared ? strips_.cells : 0; i < count; i += Team::size()) cells[i] = 0;
      if (is_shown()) show(strip, wanted);
    }
    for (int strip = strips_.count; is_shown() && strip < batch_.shape.strips; ++strip) show(strip, false);
    if (team_.rank() == 0) {
      state_.due = due;
      state_.chirped = chirped;
      state_.searches += chirped != 0 ? 1 : 0;
      batch_.active[slot_] = due != 0;
    }
  }

  ACT_HD_OUTLINED void show(int strip, bool wanted) const {
    const Batch<Real>& shown = batch_.shown;
    const int number = slot_ * batch_.shape.strips + strip;
    const Residual<Real> window = shown.residual(number, shown.settings.window);
    const int first = shown_from(strip);
    for (int n = team_.rank(); wanted && n < shown.settings.plane_stride(); n += Team::size()) {
      const bool inside = n < window.length && first + n >= 0 && first + n < view_.length;
      window.re[n] = inside ? residual_.re[first + n] : 0;
      if (window.im != nullptr) window.im[n] = inside ? residual_.im[first + n] : 0;
    }
    const Real energy = wanted ? energy_of(team_, window) : 0;
    if (team_.rank() != 0) return;
    shown.states[number].residual_energy = energy;
    shown.states[number].needs_search = energy > Real(1e-30);
  }

  /// Neighbouring cells mostly hold the same peak again, and refining those would gain nothing.
  [[nodiscard]] ACT_HD_OUTLINED Candidate next_unlike(int strip, Candidate candidate, const Shape<Real>& a,
                                                      const Shape<Real>& b) const {
    const float least = score_of(candidate) / 4;
    const Candidate* cells = cells_of(strip);
    Candidate next = 0;
    for (int i = team_.rank(); i < strips_.cells; i += Team::size()) {
      if (cells[i] >= candidate || cells[i] < next || score_of(cells[i]) <= least) continue;
      const Shape<Real> shape = start_of(cells[i], strip);
      if (larger(overlap(shape, a), overlap(shape, b)) < Real(0.5)) next = cells[i];
    }
    return team_.max(next);
  }
};

}  // namespace act::detail
