// Takes the trend out of a window and scales it to a peak of 1. This is done in double precision whatever the fit's:
// strain is 1e-21, and raw EEG sits on an offset of 60,000.
#pragma once

#include "core/fit/sample_loops.hpp"

namespace act::detail {

ACT_HD Complex<double> sample_at(const WindowInput& input, int n) {
  const auto* singles = static_cast<const float*>(input.samples);
  const auto* doubles = static_cast<const double*>(input.samples);
  switch (input.type) {
    case SampleType::float32:
      return {singles[n], 0};
    case SampleType::float64:
      return {doubles[n], 0};
    case SampleType::complex64:
      return {singles[2 * n], singles[2 * n + 1]};
    default:
      return {doubles[2 * n], doubles[2 * n + 1]};
  }
}

ACT_HD double largest_part(Complex<double> value) { return larger(std::abs(value.re), std::abs(value.im)); }

struct StraightTrend {
  Complex<double> offset;
  Complex<double> slope;  ///< per sample
  bool finite;            ///< whether the samples were
};

/// By least squares.
template <class Team>
ACT_HD StraightTrend straight_trend(const Team& team, const WindowInput& input) {
  const double length = input.length;
  const double middle = (length - 1) / 2;
  // Measuring from the first sample leaves exactly nothing of a constant.
  const Complex<double> origin = sample_at(input, 0);
  Complex<double> total{};
  Complex<double> moment{};
  for (int n = team.rank(); n < input.length; n += Team::size()) {
    const Complex<double> value = sample_at(input, n) - origin;
    total = total + value;
    moment = moment + value * (n - middle);
  }
  const bool is_real = input.type == SampleType::float32 || input.type == SampleType::float64;
  total = {team.sum(total.re), is_real ? 0 : team.sum(total.im)};
  moment = {team.sum(moment.re), is_real ? 0 : team.sum(moment.im)};

  StraightTrend line{{}, {}, largest_part(total - total) == 0 && total.im - total.im == 0};
  if (input.detrend == Detrend::linear && input.length > 1)
    line.slope = moment * (12 / (length * (length * length - 1)));
  if (input.detrend != Detrend::none) line.offset = origin + total * (1 / length) - line.slope * middle;
  return line;
}

/// Fills the residual's planes up to `stride` and returns the window's first state.
template <class Real, class Team>
ACT_HD WindowState<Real> prepare_window(const Team& team, const WindowInput& input, const Residual<Real>& residual,
                                        int stride) {
  const StraightTrend line = straight_trend(team, input);
  const double length = input.length;
  WindowState<Real> state{};
  state.length = input.length;
  state.finite = line.finite;
  state.offset = line.offset;
  state.slope = line.slope;
  const auto detrended = [&](int n) { return sample_at(input, n) - state.offset - state.slope * double(n); };

  double peak = 0;
  for (int n = team.rank(); n < input.length; n += Team::size()) peak = larger(peak, largest_part(detrended(n)));
  state.scale = team.max(peak);
  const double rounding = 64 * epsilon<double> * (largest_part(state.offset) + largest_part(state.slope) * length);
  state.active = state.needs_search = state.finite && state.scale > larger(rounding, 1e-300);
  state.stop = state.active ? StopReason::order : StopReason::silent;

  const double shrink = state.active ? 1 / state.scale : 0;
  for (int n = team.rank(); n < stride; n += Team::size()) {
    const Complex<double> value = state.active && n < input.length ? detrended(n) * shrink : Complex<double>{};
    residual.re[n] = Real(value.re);
    if (residual.im != nullptr) residual.im[n] = Real(value.im);
  }
  state.signal_energy = state.residual_energy = energy_of(team, residual);
  return state;
}

}  // namespace act::detail
