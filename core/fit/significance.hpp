// Is an atom more than noise? As a radar's constant-false-alarm detector does, this compares the atom with copies of
// itself placed around it in time and frequency, so that coloured noise is judged at the atom's own frequency.
#pragma once

#include "core/fit/objective.hpp"

namespace act::detail {

inline constexpr int max_probes = 64;

/// The mean of exponentially distributed powers, unmoved by the few that fell on other events.
template <class Real>
ACT_HD Real censored_mean(const Real* powers, int count) {
  Real log_total = 0;
  for (int i = 0; i < count; ++i) log_total += std::log(powers[i] + Real(1e-30));
  Real mean = Real(1.781) * std::exp(log_total / Real(count));
  for (int round = 0; round < 3; ++round) {
    Real total = 0;
    int kept = 0;
    for (int i = 0; i < count; ++i) {
      if (powers[i] > 4 * mean) continue;
      total += powers[i];
      ++kept;
    }
    mean = Real(1.081) * total / Real(larger(kept, 1));  // the factor restores the tail beyond 4 means
  }
  return mean;
}

/// The atom has already been subtracted from the residual.
template <class Real, class Team>
ACT_HD_OUTLINED bool beats_noise(Team team, Residual<Real> residual, const FitSettings<Real>& settings,
                                 const Component<Real>& atom) {
  constexpr Real spacing = Real(2.5);  // widths between probes that are all but independent
  const Real length = Real(residual.length);
  const Real width = clamped(atom.shape.width, Real(1), larger(length / Real(spacing), Real(1)));
  const int times = clamped(int(length / (spacing * width) + Real(0.5)), 1, max_probes);
  const Real time_step = times == max_probes ? spacing * width : length / Real(times);
  const Real extent = time_step * Real(times);
  const Real first_time = clamped(atom.shape.time - extent / 2, Real(0), larger(length - extent, Real(0)));
  const Real frequency_step = 1 / (spacing * width);
  const Real folded = atom.shape.frequency - std::rint(atom.shape.frequency);
  const Real frequency = settings.complex ? folded : std::abs(folded);
  const Real from_zero = larger(std::abs(frequency), frequency_step / 2);

  const Objective<Real> objective{Real(1e-4), settings.complex, false};
  Real powers[max_probes];
  int probes = 0;
  for (int turn = 0; turn < 2 * max_probes && probes + times <= max_probes; ++turn) {
    const int steps_away = (turn + 1) / 2;
    const Real probed = frequency + frequency_step * Real(turn % 2 == 0 ? steps_away : -steps_away);
    if (turn > 0 && (probed < settings.noise_low || probed > settings.noise_high)) continue;
    // Close to 0 Hz nearly all probes lie above the atom, where real noise is weaker: it is taken to fall as 1 / f.
    const Real tilt = std::abs(probed) > 2 * from_zero ? std::abs(probed) / from_zero : 1;
    for (int i = 0; i < times; ++i) {
      const Shape<Real> probe{first_time + (Real(i) + Real(0.5)) * time_step, probed, width, 0};
      // Where the atom was, the fit has taken the noise out with it.
      const bool emptied = turn == 0 && std::abs(probe.time - atom.shape.time) < width && times > 1;
      if (!emptied) powers[probes++] = tilt * objective.value(team.plain_sums(residual, probe)).gain;
    }
  }

  // The best of the many atoms that noise offers grows with the log of their number; few probes call for a margin.
  const Real offered = length * larger(2 * (settings.noise_high - settings.noise_low), 1 / length);
  const Real threshold = (Real(1.5) * std::log(offered) + Real(10.5)) * (1 + 12 / Real(probes));
  return atom.energy > threshold * censored_mean(powers, probes);
}

}  // namespace act::detail
