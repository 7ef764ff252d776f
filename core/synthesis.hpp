// Exact samples of a chirplet, in double precision.
#pragma once

#include <act/atom.hpp>

#include <algorithm>
#include <complex>
#include <cstdint>

#include "core/fit/model.hpp"

namespace act::detail {

/// Calls visit(n, amplitude * g(n)) for the samples in [first, last) where the shape is above rounding error.
template <class Visit>
void visit_samples(const Shape<double>& shape, std::complex<double> amplitude, std::int64_t first, std::int64_t last,
                   Visit visit) {
  constexpr std::int64_t restart_every = 128;
  if (first >= last || !(shape.width > 0) || !std::isfinite(shape.time)) return;
  const auto inside = [&](double n) {
    return static_cast<std::int64_t>(std::clamp(n, static_cast<double>(first), static_cast<double>(last)));
  };
  const std::int64_t begin = inside(std::ceil(shape.time - reach<double> * shape.width));
  const std::int64_t end = inside(std::floor(shape.time + reach<double> * shape.width) + 1);

  // g is exp(linear u + quadratic u^2), so two products a sample replace an exponential and a cosine.
  const auto plain = [](std::complex<double> z) { return Complex<double>{z.real(), z.imag()}; };
  const std::complex<double> linear(0, two_pi<double> * shape.frequency);
  const std::complex<double> quadratic(-0.5 / square(shape.width), pi<double> * shape.chirp);
  const Complex<double> ratio_step = plain(std::exp(2.0 * quadratic));
  for (std::int64_t from = begin; from < end; from += restart_every) {
    const double u = static_cast<double>(from) - shape.time;
    Complex<double> value = plain(amplitude) * plain(std::exp((linear + quadratic * u) * u));
    Complex<double> ratio = plain(std::exp(linear + quadratic * (2 * u + 1)));
    for (std::int64_t n = from; n < std::min(end, from + restart_every); ++n) {
      visit(n, std::complex<double>(value.re, value.im));
      value = value * ratio;
      ratio = ratio * ratio_step;
    }
  }
}

/// Likewise for an atom in physical units. Atom::start and Atom::end are not consulted.
template <class Visit>
void visit_samples(const Atom& atom, double rate, std::int64_t first, std::int64_t last, Visit visit) {
  const Shape<double> shape{atom.time * rate, atom.frequency / rate, atom.width * rate, atom.chirp / rate / rate};
  visit_samples(shape, atom.amplitude * std::polar(1.0, atom.phase), first, last, visit);
}

}  // namespace act::detail
