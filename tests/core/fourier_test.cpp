#include "core/condition/fourier.hpp"

#include <gtest/gtest.h>

#include <numbers>
#include <random>

namespace act::detail {
namespace {

TEST(Fourier, MatchesTheDefinitionAndComesBack) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  for (const bool complex : {false, true}) {
    Fourier fourier(complex);
    for (std::size_t size = 2; size <= 256; size *= 2) {
      Samples samples(size);
      for (Sample& sample : samples) sample = {normal(random), complex ? normal(random) : 0};
      const Samples spectrum = fourier.forward(samples);
      ASSERT_EQ(spectrum.size(), complex ? size : size / 2 + 1);
      const double step = -2 * std::numbers::pi / static_cast<double>(size);
      for (std::size_t k = 0; k < spectrum.size(); ++k) {
        Sample sum;
        for (std::size_t n = 0; n < size; ++n) sum += samples[n] * std::polar(1.0, step * static_cast<double>(k * n));
        EXPECT_LT(std::abs(spectrum[k] - sum), 1e-10) << "bin " << k << " of " << size;
      }
      const Samples back = fourier.inverse(spectrum);
      ASSERT_EQ(back.size(), size);
      for (std::size_t n = 0; n < size; ++n) EXPECT_LT(std::abs(back[n] - samples[n]), 1e-12) << n << " of " << size;
    }
  }
}

}  // namespace
}  // namespace act::detail
