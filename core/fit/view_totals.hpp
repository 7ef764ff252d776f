// A view's energies: the goals that its samples set, and the figures that it leaves for the next pass and the result.
#pragma once

#include "core/fit/view_refits.hpp"

namespace act::detail {

template <class Real, class Team>
class ViewTotals : public ViewRefits<Real, Team> {
 public:
  using ViewRefits<Real, Team>::ViewRefits;

 protected:
  using Base = ViewRefits<Real, Team>;
  using Base::atoms_, Base::batch_, Base::residual_, Base::state_, Base::strips_, Base::team_, Base::view_;

  [[nodiscard]] ACT_HD bool is_shown() const { return batch_.weights == nullptr; }
  [[nodiscard]] ACT_HD bool by_noise() const { return batch_.shape.noise_bins > 0; }
  /// A search of windows cannot rank by the noise, so in coloured noise it has to dig.
  [[nodiscard]] ACT_HD bool digs() const { return is_shown() && by_noise(); }
  [[nodiscard]] ACT_HD Row& stored_row(int row) const { return batch_.rows[view_.row_at + row]; }
  /// What a score of 1 is outside the view.
  [[nodiscard]] ACT_HD double score_scale() const { return by_noise() ? 1 : square(state_.scale); }

  /// The samples' peak, unless an atom's tail reaches into what is otherwise all but silent.
  [[nodiscard]] ACT_HD double largest_value() const {
    double largest = larger(view_.tiles[0].scale, view_.tiles[1].scale);
    for (const int source : view_.sources) {
      const AtomList list = source < 0 ? AtomList{} : batch_.lists[source];
      for (int i = team_.rank(); i < list.count; i += Team::size()) {
        const Placed<Real>& atom = batch_.atoms[list.at + i];
        const Support range = this->reach_of(atom);
        if (range.first < view_.length && range.last > 0) largest = larger(largest, 1e-6 * atom.scale);
      }
    }
    largest = team_.max(largest);
    return largest > 0 ? largest : 1;
  }

  /// Sets the residual to `kept` times itself plus the samples in the band, or those beside it.
  ACT_HD_OUTLINED void load_samples(bool beside, Real kept) const {
    const int planes = this->all(residual_).planes();
    team_.sync();
    for (int plane = 0; plane < planes; ++plane) {
      Real* to = residual_.re + plane * batch_.plane_stride();
      for (const View::Samples& tile : view_.tiles) {
        const Real* from = batch_.samples + tile.at + std::size_t(tile.length) * (plane + (beside ? planes : 0));
        const auto factor = Real(tile.scale / state_.scale);
        const int length = tile.length;
        if (kept == 0) {
          for (int n = team_.rank(); n < length; n += Team::size()) to[n] = factor * from[n];
        } else {
          for (int n = team_.rank(); n < length; n += Team::size()) to[n] += factor * from[n];
        }
        to += length;
      }
      for (int n = team_.rank(); n < residual_padding; n += Team::size()) to[n] = 0;
    }
    team_.sync();
  }

  /// Measures the residual's rows, and hands each with its energy to one thread.
  template <class Use>
  ACT_HD void with_energies(Use use) const {
    this->measure(0, view_.rows - 1);
    for (int row = team_.rank(); row < view_.rows; row += Team::size()) use(row, state_.rows[row].residual);
    team_.sync();
  }

  /// Leaves the samples in the band as the residual.
  ACT_HD void set_goals() const {
    const Real ratio = batch_.settings.target_ratio;
    if (batch_.shape.band) {
      // No atom takes what lies beside the band, so the rest has to fall that much further.
      load_samples(true, 0);
      with_energies([&](int row, Real beside) { state_.rows[row].target = ratio < 0 ? 0 : (ratio - 1) * beside; });
    }
    load_samples(false, 0);
    with_energies([&](int row, Real energy) {
      state_.rows[row].signal = energy;
      state_.rows[row].target += ratio * energy;
    });
    this->keep_in_members(&Row::signal_energy);
    this->keep_in_members(&Row::band_signal_energy);
    for (int row = 0; row < view_.rows; ++row) {
      const Channels<Real> samples = this->all(this->part(this->start_of_row(row), this->start_of_row(row + 1)));
      Real peak = 0;
      for (int c = team_.part_number(); c < samples.count; c += Team::parts())
        peak = larger(peak, peak_of(team_.part(), samples[c]));
      peak = team_.max(peak);
      if (team_.rank() == 0) state_.rows[row].peak = peak;
    }
    const Real faintest = this->least_energy();
    for (int row = team_.rank(); row < view_.rows; row += Team::size()) {
      Real near = 0;
      for (int other = larger(row - 2, 0); other <= smaller(row + 2, view_.rows - 1); ++other) {
        near += state_.rows[other].signal;
      }
      state_.rows[row].rounding = larger(tuning::rounding<Real> * near, faintest);
    }
    if (team_.rank() == 0) {
      const auto in_view = [&](double level) {
        return Real(smaller(level / score_scale(), tuning::out_of_reach<double>));
      };
      state_.least = in_view(view_.level.least);
      state_.attempt = digs() ? Real(1e-20) : in_view(view_.level.attempt);
      if (!by_noise()) state_.attempt = larger(state_.attempt, faintest);
    }
    team_.sync();
  }

  [[nodiscard]] ACT_HD StopReason reason_for(int row) const {
    const auto& tally = state_.rows[row];
    if (tally.signal == 0 && tally.kept == 0) return StopReason::silent;
    if (this->is_on_target(row)) return StopReason::snr;
    if (tally.residual <= tally.rounding) return StopReason::exhausted;
    if (view_.allowance[this->zone_of(row)] < 0) return stored_row(row).stop;
    if (!this->has_room(row, 0) || tally.stored >= batch_.shape.room) return StopReason::order;
    if (by_noise()) return StopReason::noise;
    return view_.level.attempt > 0 ? StopReason::level : StopReason::exhausted;
  }

  /// One thread's work.
  ACT_HD void conclude(int row) const {
    Real top = 0;
    bool searched = true;
    for (int number = 0; number < strips_.count; ++number) {
      if (this->row_of_strip(number) != row) continue;
      const auto& strip = state_.strips[number];
      top = larger(larger(top, Real(score_of(strip.best))), larger(strip.hidden, strip.change));
      searched = searched && strip.searched_at >= 0;
    }
    if (!by_noise() && top < state_.rows[row].rounding) top = 0;
    // Near an open edge the search saw only a part of the wider atoms.
    const int zone = this->zone_of(row);
    const bool seen_whole = zone == 1 || view_.beyond[zone / 2] == 0;
    Row& stored = stored_row(row);
    stored.top = larger(top * score_scale(), seen_whole ? 0 : stored.top);
    stored.searched = stored.searched || (searched && seen_whole);
    stored.stop = reason_for(row);
    stored.signal_energy = stored.band_signal_energy = state_.rows[row].signal * square(state_.scale);
    stored.residual_energy = stored.band_residual_energy = state_.rows[row].residual * square(state_.scale);
  }

  ACT_HD void measure_noise() const {
    const int margin = (batch_.settings.window - strips_.length) / 2;
    team_.sync();
    ACT_KEEP_LOOP
    for (int row = 0; row < view_.rows; ++row) {
      const Residual<Real> near = this->part(larger(this->start_of_row(row) - margin, 0),
                                             smaller(this->start_of_row(row + 1) + margin, view_.length));
      for (int c = team_.part_number(); c < batch_.settings.channels; c += Team::parts()) {
        Row& stored = this->is_shared() ? this->members_of(row)[c] : stored_row(row);
        autocorrelate(team_.part(), this->all(near)[c], stored.autocorrelation);
        if (team_.part().rank() != 0) continue;
        stored.noise_samples = near.length;
        stored.noise_scale = state_.scale;
      }
    }
    team_.sync();
  }

  ACT_HD_OUTLINED void add_outside_atoms(Real sign) const {
    for (int i = 0; i < state_.count; ++i) {
      if (atoms_[i].standing == Standing::outside) this->add_placed(atoms_[i], sign);
    }
    for (const int source : view_.sources) {
      const AtomList list = source < 0 ? AtomList{} : batch_.lists[source];
      for (int i = 0; i < list.count; ++i) {
        const Placed<Real>& atom = batch_.atoms[list.at + i];
        if (atom.standing == Standing::outside && !this->owns(atom)) this->add_placed(atom, sign);
      }
    }
  }

  /// The whole signal is what the fit saw and what the filter kept from it. The band is that less the outside atoms.
  ACT_HD void measure_beside_band() const {
    const auto store = [&](double Row::*field) {
      with_energies([&](int row, Real energy) { stored_row(row).*field = energy * square(state_.scale); });
      this->keep_in_members(field);
    };
    load_samples(true, 1);
    add_outside_atoms(1);
    store(&Row::residual_energy);
    load_samples(false, 0);
    load_samples(true, 1);
    store(&Row::signal_energy);
    load_samples(false, 0);
    add_outside_atoms(-1);
    store(&Row::band_signal_energy);
  }
};

}  // namespace act::detail
