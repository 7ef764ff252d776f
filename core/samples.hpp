// Between readers, filters and writers, samples travel as doubles: complex ones as I, Q, I, Q, ...
#pragma once

#include <act/signal.hpp>

#include <bit>
#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace act {

inline std::size_t values_per_sample(bool is_complex) { return is_complex ? 2 : 1; }

inline SignalView view_of(std::span<const double> values, bool is_complex) {
  SignalView view(values);
  view.size /= values_per_sample(is_complex);
  if (is_complex) view.type = SampleType::complex128;
  return view;
}

/// The samples are in the host's memory.
template <class Allocator>
void append_values(const SignalView& samples, std::vector<double, Allocator>& to) {
  const auto copy = [&](const auto* values) {
    to.insert(to.end(), values, values + samples.size * values_per_sample(samples.is_complex()));
  };
  if (samples.type == SampleType::float32 || samples.type == SampleType::complex64) {
    copy(static_cast<const float*>(samples.data));
  } else {
    copy(static_cast<const double*>(samples.data));
  }
}

/// Sums of integers run on vectors, where those of doubles wait for each other.
inline bool all_finite(std::span<const double> values) {
  std::uint64_t bits = 0;
  for (const double value : values) bits |= std::bit_cast<std::uint64_t>(value * 0);
  return bits << 1 == 0;
}

inline std::span<std::complex<double>> as_complex(std::span<double> values) {
  return {reinterpret_cast<std::complex<double>*>(values.data()), values.size() / 2};
}

}  // namespace act
