// A view's rows and strips: where they lie, what is left in them, and whether they take more atoms.
#pragma once

#include "core/fit/tuning.hpp"
#include "core/fit/view.hpp"

namespace act::detail {

template <class Real, class Team>
class ViewRows {
 public:
  /// The whole team constructs the one object, in memory that it shares.
  ACT_HD ViewRows(const Team& team, const ViewBatch<Real>& batch, int slot, bool is_open) : team_(team) {
    team.sync();  // every thread has run the members' own initialisers
    team.copy(batch_, batch);
    team.copy(view_, batch.views[batch.first_view + slot]);
    if (is_open) team.copy(state_, batch.states[slot]);
    team.sync();
    if (team.rank() == 0) {
      slot_ = slot;
      atoms_ = batch.atoms + batch.lists[batch.first_view + slot].at;
      residual_ = batch.residual(slot);
      strips_ = batch.strips_of(view_);
      leading_strips_ = (view_.head + strips_.length - 1) / strips_.length;
    }
    team.sync();
  }

  /// Leaves the state for the search and the next step.
  ACT_HD void store() const {
    team_.sync();
    team_.copy(batch_.states[slot_], state_);
  }

 protected:
  /// The rows under an atom.
  struct Surroundings {
    Real peak;
    Real signal;
    Real residual;
    int samples;
  };

  [[nodiscard]] ACT_HD int start_of_row(int row) const {
    return row == 0 ? 0 : row == view_.rows ? view_.length : view_.head + row * strips_.length;
  }
  [[nodiscard]] ACT_HD int row_at(Real time) const {
    return int(clamped((time - Real(view_.head)) / Real(strips_.length), Real(0), Real(view_.rows - 1)));
  }
  [[nodiscard]] ACT_HD int row_of_strip(int strip) const { return clamped(strip - leading_strips_, 0, view_.rows - 1); }
  [[nodiscard]] ACT_HD int zone_of(int row) const { return row < view_.centre[0] ? 0 : row < view_.centre[1] ? 1 : 2; }

  /// With `extra` atoms more than it may keep.
  [[nodiscard]] ACT_HD bool has_room(int row, int extra) const {
    const int zone = zone_of(row);
    const int allowance = view_.allowance[zone];
    return state_.rows[row].kept < batch_.settings.order + extra && allowance >= 0 &&
           state_.kept[zone] - (zone == 1 && view_.rows > 1 ? 2 * extra : extra) < allowance;
  }

  [[nodiscard]] ACT_HD bool is_overfull(int row) const {
    const int allowance = view_.allowance[zone_of(row)];
    return state_.rows[row].kept > batch_.settings.order || (allowance >= 0 && state_.kept[zone_of(row)] > allowance);
  }

  [[nodiscard]] ACT_HD_OUTLINED bool takes_more(int row) const {
    const auto& tally = state_.rows[row];
    return has_room(row, batch_.settings.extra_atoms) && tally.stored < batch_.shape.room &&
           tally.held < tuning::noise_patience && tally.residual > tally.rounding && !is_on_target(row);
  }

  /// The row whose ration pays for an atom found in this one. A row that the last pass has closed may be left with a
  /// hole, where that pass gave up an atom which this one cannot hold whole. The centre's nearest row then pays.
  [[nodiscard]] ACT_HD int payer_for(int row) const {
    if (view_.allowance[zone_of(row)] >= 0 || view_.centre[0] == view_.centre[1]) return row;
    Real left = 0;
    for (int other = view_.centre[0]; other < view_.centre[1]; ++other) left += state_.rows[other].residual;
    const bool is_hole = state_.rows[row].residual > larger(left, tuning::hole_share<Real> * state_.rows[row].signal);
    return is_hole ? clamped(row, view_.centre[0], view_.centre[1] - 1) : row;
  }

  /// Whether the window about the row has reached the SNR that was asked for.
  [[nodiscard]] ACT_HD bool is_on_target(int row) const {
    if (batch_.settings.target_ratio < 0) return false;
    const Real margin = Real(batch_.settings.window - strips_.length) / Real(2 * strips_.length);
    Real excess = 0;
    for (int other = larger(row - int(margin) - 1, 0); other <= smaller(row + int(margin) + 1, view_.rows - 1);
         ++other) {
      const Real share = clamped(margin + 1 - std::abs(Real(other - row)), Real(0), Real(1));
      excess += share * (state_.rows[other].residual - state_.rows[other].target);
    }
    return excess <= 0;
  }

  /// From the nearer of the edges past which the run goes on.
  [[nodiscard]] ACT_HD Real to_open_edge(Real time) const {
    return smaller(view_.beyond[0] > 0 ? time : tuning::out_of_reach<Real>,
                   view_.beyond[1] > 0 ? Real(view_.length) - time : tuning::out_of_reach<Real>);
  }

  /// The view's samples [first, last) of its own residual.
  [[nodiscard]] ACT_HD Residual<Real> part(int first, int last) const {
    return {residual_.re + first, residual_.im == nullptr ? nullptr : residual_.im + first, last - first};
  }

  [[nodiscard]] ACT_HD bool is_shared() const { return Team::all_round && batch_.settings.channels > 1; }
  [[nodiscard]] ACT_HD bool fits_jointly() const { return Team::all_round && batch_.settings.fit_all_at_once; }
  /// Given the first channel's residual, or a part of it.
  [[nodiscard]] ACT_HD Channels<Real> all(const Residual<Real>& first) const {
    return {first, batch_.settings.channels, batch_.plane_stride()};
  }
  [[nodiscard]] ACT_HD MemberRow* members_of(int row) const {
    return batch_.member_rows + std::size_t(view_.row_at + row) * batch_.settings.channels;
  }

  [[nodiscard]] ACT_HD_OUTLINED Sums<Real> sums_of(Shape<Real> shape) const { return team_.sums(residual_, shape); }

  /// residual += amplitude * g
  ACT_HD_OUTLINED void add(Residual<Real> residual, Shape<Real> shape, Complex<Real> amplitude,
                           const Load<Real>* loads) const {
    if (!is_shared()) return team_.add(residual, shape, amplitude);
    team_.sync();
    all(residual).add(team_, shape, amplitude, loads, batch_.settings.max_lag > 0);
    team_.sync();
  }

  /// Nothing is left where a channel has no sample. A refit puts its atom back there too, which stands in for them.
  ACT_HD void clear_gaps(int first, int last) const {
    int start = 0;
    for (const View::Samples& tile : view_.tiles) {
      const int end = smaller(last, start + tile.length);
      for (int plane = 0; plane < all(residual_).planes(); ++plane) {
        const Real* samples = batch_.samples + tile.at + std::size_t(tile.length) * plane;
        for (int n = larger(first, start) + team_.rank(); n < end; n += Team::size()) {
          const Real sample = samples[n - start];
          if (sample == 0 && std::signbit(sample)) residual_.re[plane * batch_.plane_stride() + n] = 0;
        }
      }
      start += tile.length;
    }
    team_.sync();
  }

  ACT_HD_OUTLINED void measure_channels(int first_row, int last_row) const {
    if (view_.has_gaps) clear_gaps(start_of_row(first_row), start_of_row(last_row + 1));
    ACT_KEEP_LOOP
    for (int row = first_row; row <= last_row; ++row) {
      const Channels<Real> channels = all(part(start_of_row(row), start_of_row(row + 1)));
      Real total = 0;
      for (int c = team_.part_number(); c < channels.count; c += Team::parts()) {
        const Real energy = energy_of(team_.part(), channels[c]);
        if (team_.part().rank() != 0) continue;
        members_of(row)[c].latest = energy * square(state_.scale);
        total += energy;
      }
      total = team_.sum(total);
      if (team_.rank() == 0) state_.rows[row].residual = total;
    }
    team_.sync();
  }

  /// Keeps what was last measured in each channel.
  ACT_HD void keep_in_members(double Row::*field) const {
    MemberRow* members = members_of(0);
    for (int i = team_.rank(); i < view_.rows * batch_.members(); i += Team::size())
      members[i].*field = members[i].latest;
  }

  ACT_HD_OUTLINED void measure(int first_row, int last_row) const {
    team_.sync();
    if (is_shared()) return measure_channels(first_row, last_row);
    ACT_KEEP_LOOP
    for (int row = first_row; row <= last_row; ++row) {
      const Real energy = energy_of(team_, part(start_of_row(row), start_of_row(row + 1)));
      if (team_.rank() == 0) state_.rows[row].residual = energy;
    }
    team_.sync();
  }

  ACT_HD void measure_under(const Shape<Real>& shape) const {
    const Real half = 3 * shape.width + batch_.settings.max_lag;
    measure(row_at(shape.time - half), row_at(shape.time + half));
  }

  [[nodiscard]] ACT_HD Surroundings around(const Shape<Real>& shape) const {
    const Real half = larger(2 * shape.width, Real(batch_.settings.window) / 4);
    const int first = row_at(shape.time - half);
    const int last = row_at(shape.time + half);
    Surroundings sum{0, 0, 0, (start_of_row(last + 1) - start_of_row(first)) * batch_.settings.channels};
    ACT_KEEP_LOOP
    for (int row = first; row <= last; ++row) {
      sum.peak = larger(sum.peak, state_.rows[row].peak);
      sum.signal += state_.rows[row].signal;
      sum.residual += state_.rows[row].residual;
    }
    return sum;
  }

  /// The energy that counts as a score of 1: the noise under the atom's spectrum, if there is a noise floor.
  [[nodiscard]] ACT_HD Real unit_of(const Shape<Real>& shape) const {
    return batch_.shape.noise_bins == 0 ? 1 : noise_at(shape);
  }

  [[nodiscard]] ACT_HD_OUTLINED Real noise_at(Shape<Real> shape) const {
    int bins = batch_.shape.noise_bins;
    const double* sums = batch_.noise + view_.noise_at;
    const double between_lines = noise_under(shape, sums, bins);
    // Between short events only short frames find quiet moments.
    sums += bins + 1;
    for (; bins >= 4 * shortest_noise_frame && Real(bins) >= 20 * shape.width; bins /= 4) sums += bins + 1;
    const double noise = smaller(noise_under(shape, sums, bins), between_lines);
    return Real(clamped(noise / square(state_.scale), double(state_.veil), 1e30));
  }

  [[nodiscard]] ACT_HD_OUTLINED double noise_under(Shape<Real> shape, const double* sums, int bins) const {
    const auto below = [&](double bin) {
      const double turns = std::floor(bin / bins);
      const double within = bin - turns * bins;
      const int whole = smaller(int(within), bins - 1);
      return turns * sums[bins] + sums[whole] + (within - whole) * (sums[whole + 1] - sums[whole]);
    };
    const Real width = smaller(shape.width, Real(view_.length) / 4);
    const double spread = bins * std::sqrt((1 / square(two_pi<Real> * width) + square(shape.chirp * width)) / 2);
    const double centre = double(shape.frequency) * bins + 0.5;
    const auto mean_within = [&](double deviations) {
      const double half = larger(deviations * spread, 0.5);
      return (below(centre + half) - below(centre - half)) / (2 * half);
    };
    // Nested boxes stand in for the Gaussian.
    double noise = 0.28 * mean_within(0.9) + 0.48 * mean_within(1.7) + 0.21 * mean_within(2.6) +
                   0.029 * mean_within(3.7) + 0.001 * mean_within(5);
    // Where an edge cuts the atom, the step lets in the loudest noise, which is taken to be the slowest.
    const Real to_edge = larger(smaller(shape.time, Real(view_.length) - shape.time), Real(0)) / shape.width;
    if (to_edge < 4) {
      const Real apart = larger(Real(4) * square(phasor(shape.frequency / 2).im), 1 / square(width));
      noise += sums[bins] / bins * exponential(-square(to_edge)) / (apart * larger(width, Real(1)) * 2);
    }
    return noise;
  }

  /// Anything less is the far tail of a neighbouring event, or its rounding error.
  [[nodiscard]] ACT_HD Real least_energy() const {
    return Real(clamped(tuning::faintest<Real> * view_.reference / square(state_.scale), 1e-24, 1e30));
  }

  Team team_;
  ViewBatch<Real> batch_;
  View view_;
  mutable ViewState<Real> state_;
  int slot_;
  Placed<Real>* atoms_;
  Residual<Real> residual_;
  Strips strips_;
  int leading_strips_;
};

}  // namespace act::detail
