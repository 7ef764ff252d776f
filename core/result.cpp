#include <act/result.hpp>

#include <cmath>
#include <limits>

namespace act {
namespace {

double decibels(double signal, double residual) {
  return signal > 0 ? 10 * std::log10(signal / residual) : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

double WindowSummary::snr() const { return decibels(signal_energy, residual_energy); }

double Result::snr() const {
  double signal = 0;
  double left = 0;
  for (const WindowSummary& window : windows) {
    signal += window.signal_energy;
    left += window.residual_energy;
  }
  return decibels(signal, left);
}

Timing& Timing::operator+=(const Timing& other) {
  search += other.search;
  refine += other.refine;
  total += other.total;
  return *this;
}

}  // namespace act
