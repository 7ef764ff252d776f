// Real signals travel through the filters as complex numbers with no imaginary part.
#pragma once

#include <complex>
#include <memory>
#include <span>
#include <vector>

namespace act::detail {

using Sample = std::complex<double>;
using Samples = std::vector<Sample>;

/// Discrete Fourier transforms whose size is a power of two. A real signal's spectrum is its size / 2 + 1 lowest bins.
class Fourier {
 public:
  explicit Fourier(bool complex);
  Fourier(Fourier&&) noexcept;
  ~Fourier();

  Samples forward(std::span<const Sample> samples);
  Samples inverse(std::span<const Sample> spectrum);

 private:
  struct Plans;
  std::unique_ptr<Plans> plans_;
  bool complex_;
};

}  // namespace act::detail
