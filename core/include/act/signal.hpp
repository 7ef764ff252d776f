#pragma once

#include <complex>
#include <cstddef>
#include <ranges>
#include <type_traits>

namespace act {

enum class SampleType { float32, float64, complex64, complex128 };

/// Borrowed, contiguous samples of one channel. Converts from a vector, array or span of any SampleType.
struct SignalView {
  const void* data = nullptr;
  std::size_t size = 0;  ///< samples; a complex sample counts once
  SampleType type = SampleType::float64;
  int device = -1;  ///< the CUDA device that holds `data`, or -1 for host memory

  SignalView() = default;

  template <std::ranges::contiguous_range Samples>
  SignalView(const Samples& samples)  // NOLINT(google-explicit-constructor): converts as std::span does
      : data(std::ranges::data(samples)),
        size(std::ranges::size(samples)),
        type(type_of<std::ranges::range_value_t<Samples>>()) {}

  [[nodiscard]] bool is_complex() const { return type == SampleType::complex64 || type == SampleType::complex128; }

  [[nodiscard]] std::size_t bytes_per_sample() const {
    return type == SampleType::float32 ? 4 : type == SampleType::complex128 ? 16 : 8;
  }

  [[nodiscard]] SignalView part(std::size_t first, std::size_t count) const {
    SignalView view = *this;
    view.data = static_cast<const char*>(data) + first * bytes_per_sample();
    view.size = count;
    return view;
  }

 private:
  template <class Sample>
  static constexpr SampleType type_of() {
    if constexpr (std::is_same_v<Sample, float>) {
      return SampleType::float32;
    } else if constexpr (std::is_same_v<Sample, double>) {
      return SampleType::float64;
    } else if constexpr (std::is_same_v<Sample, std::complex<float>>) {
      return SampleType::complex64;
    } else {
      static_assert(std::is_same_v<Sample, std::complex<double>>, "samples are float, double or complex of those");
      return SampleType::complex128;
    }
  }
};

}  // namespace act
