#include "core/synthesis.hpp"

#include <act/result.hpp>

namespace act {
namespace {

void accumulate(double& sample, std::complex<double> value) { sample += value.real(); }
void accumulate(std::complex<double>& sample, std::complex<double> value) { sample += value; }

/// The sample nearest `seconds`, held within the `size` samples from `first` and their end.
std::int64_t sample_at(double seconds, double rate, std::int64_t first, std::size_t size) {
  const auto low = static_cast<double>(first);
  return std::llround(std::fmin(std::fmax(seconds * rate, low), low + static_cast<double>(size)));
}

template <class Sample>
void add_atoms_to(std::span<const Atom> atoms, double rate, std::span<Sample> signal, std::int64_t first) {
  for (const Atom& atom : atoms) {
    detail::visit_samples(atom, rate, sample_at(atom.start, rate, first, signal.size()),
                          sample_at(atom.end, rate, first, signal.size()),
                          [&](std::int64_t n, std::complex<double> value) { accumulate(signal[n - first], value); });
  }
}

template <class Sample>
void add_trends_to(std::span<const WindowSummary> windows, double rate, std::span<Sample> signal, std::int64_t first) {
  for (const WindowSummary& window : windows) {
    const std::int64_t end = sample_at(window.end, rate, first, signal.size());
    for (std::int64_t n = sample_at(window.start, rate, first, signal.size()); n < end; ++n) {
      const double elapsed = static_cast<double>(n) / rate - window.start;
      accumulate(signal[n - first], window.trend.offset + window.trend.slope * elapsed);
    }
  }
}

}  // namespace

void add_atoms(std::span<const Atom> atoms, double rate, std::span<double> signal, std::int64_t first_sample) {
  add_atoms_to(atoms, rate, signal, first_sample);
}

void add_atoms(std::span<const Atom> atoms, double rate, std::span<std::complex<double>> signal,
               std::int64_t first_sample) {
  add_atoms_to(atoms, rate, signal, first_sample);
}

void add_trends(std::span<const WindowSummary> windows, double rate, std::span<double> signal,
                std::int64_t first_sample) {
  add_trends_to(windows, rate, signal, first_sample);
}

void add_trends(std::span<const WindowSummary> windows, double rate, std::span<std::complex<double>> signal,
                std::int64_t first_sample) {
  add_trends_to(windows, rate, signal, first_sample);
}

}  // namespace act
