// Exact samples of a chirplet, in double precision.
#pragma once

#include <act/atom.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>

namespace act::detail {

/// Calls visit(n, value) for the samples in [first, last) where the atom is above rounding error.
/// `value` is the complex chirplet, whose real part is the real one. Atom::start and Atom::end are not consulted.
template <class Visit>
void visit_samples(const Atom& atom, double rate, std::int64_t first, std::int64_t last, Visit visit) {
  constexpr double reach = 8.6;  // exp(-reach^2 / 2) < 1e-16
  constexpr std::int64_t restart_every = 64;
  const double centre = atom.time * rate;
  const double width = atom.width * rate;
  if (!(width > 0) || !std::isfinite(centre)) return;
  const auto clamped = [&](double n) {
    return static_cast<std::int64_t>(std::clamp(n, static_cast<double>(first), static_cast<double>(last)));
  };
  if (first >= last) return;
  const std::int64_t begin = clamped(std::ceil(centre - reach * width));
  const std::int64_t end = clamped(std::floor(centre + reach * width) + 1);

  // The atom is exp(linear u + quadratic u^2), so two products a sample replace an exponential and a cosine.
  using Complex = std::complex<double>;
  const auto times = [](Complex a, Complex b) {
    return Complex(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
  };
  const Complex linear(0, 2 * std::numbers::pi * atom.frequency / rate);
  const Complex quadratic(-0.5 / (width * width), std::numbers::pi * atom.chirp / (rate * rate));
  const Complex ratio_step = std::exp(2.0 * quadratic);
  for (std::int64_t from = begin; from < end; from += restart_every) {
    const double u = static_cast<double>(from) - centre;
    Complex value = atom.amplitude * std::exp(Complex(0, atom.phase) + (linear + quadratic * u) * u);
    Complex ratio = std::exp(linear + quadratic * (2 * u + 1));
    for (std::int64_t n = from; n < std::min(end, from + restart_every); ++n) {
      visit(n, value);
      value = times(value, ratio);
      ratio = times(ratio, ratio_step);
    }
  }
}

}  // namespace act::detail
