#include <act/act.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace act {
namespace {

constexpr double rate = 256;
constexpr double gap = std::numeric_limits<double>::quiet_NaN();
using Direction = WhiteningFilter::Direction;

/// Like raw strain: an offset, a rumble at 2 Hz thousands of times the noise at 60 Hz, and a line at 50 Hz.
std::vector<double> coloured_noise(std::size_t size, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::vector<double> samples(size);
  double last = 0;
  double before = 0;
  for (std::size_t n = 0; n < size; ++n) {
    before = std::exchange(
        last, 2 * 0.995 * std::cos(2 * std::numbers::pi * 2 / rate) * last - 0.995 * 0.995 * before + normal(random));
    samples[n] = 60000 + last + 30 * std::cos(2 * std::numbers::pi * 50.1 * static_cast<double>(n) / rate);
  }
  return samples;
}

Whitening measured(SignalView samples, std::optional<Range> band = {}) {
  NoiseEstimator estimator(rate, samples.is_complex());
  estimator.push(samples);
  return estimator.whitening(band);
}

std::vector<double> filtered(const Whitening& whitening, SignalView samples, Direction direction = Direction::whiten,
                             std::size_t piece = 1 << 30) {
  WhiteningFilter filter(whitening, direction);
  std::vector<double> out;
  const auto append = [&out](const std::vector<double>& more) { out.insert(out.end(), more.begin(), more.end()); };
  for (std::size_t n = 0; n < samples.size; n += piece)
    append(filter.push(samples.part(n, std::min(piece, samples.size - n))));
  append(filter.finish());
  return out;
}

double mean_product(const std::vector<double>& samples, std::size_t lag) {
  double sum = 0;
  for (std::size_t n = lag; n < samples.size(); ++n) sum += samples[n] * samples[n - lag];
  return sum / static_cast<double>(samples.size());
}

std::vector<double> with_gaps(std::vector<double> samples) {
  std::size_t first = 900;
  for (const std::size_t length : {1, 3, 40, 100, 700, 1500, 2048, 5000}) {
    std::fill_n(&samples[first], length, gap);
    first += length + 1300;
  }
  for (std::size_t n = first; n < first + 500; n += 25) samples[n] = gap;
  samples.front() = samples.back() = gap;
  return samples;
}

TEST(Whitening, GivesWhiteNoiseOfVarianceOneAtAnyScale) {
  for (const double scale : {1e-21, 1.0, 1e9}) {
    std::vector<double> samples = coloured_noise(40000);
    for (double& sample : samples) sample *= scale;
    const std::vector<double> white = filtered(measured(samples), samples);
    ASSERT_EQ(white.size(), samples.size());
    EXPECT_NEAR(mean_product(white, 0), 1, 0.1);
    for (const std::size_t lag : {1, 2, 5, 64}) EXPECT_NEAR(mean_product(white, lag), 0, 0.1) << lag;
  }
}

TEST(Whitening, MeasuresTheDensityDespiteLoudEvents) {
  std::mt19937 random(2);
  std::normal_distribution<double> normal(0, 3);
  std::vector<double> samples(100000);
  for (double& sample : samples) sample = normal(random);
  for (std::size_t n = 0; n < samples.size(); n += 30000) samples[n + 100] = 1e6;
  const Whitening whitening = measured(samples);
  ASSERT_EQ(whitening.segment(), 1024);
  const double density = 3 * std::sqrt(2 / rate);
  for (const std::size_t bin : {20, 250, 500}) EXPECT_NEAR(whitening.noise[bin], density, 0.15 * density);
}

TEST(Whitening, EndsAndGapsDoNotRing) {
  const std::vector<double> samples = with_gaps(coloured_noise(40000));
  for (const auto& band : {std::optional<Range>(), std::optional(Range{20, 100})}) {
    const std::vector<double> white = filtered(measured(samples, band), samples);
    ASSERT_EQ(white.size(), samples.size());
    for (std::size_t n = 0; n < white.size(); ++n) {
      ASSERT_TRUE(std::isnan(samples[n]) ? std::isnan(white[n]) : std::abs(white[n]) < 5.5) << n << ": " << white[n];
    }
  }
}

TEST(Whitening, DoesNotDependOnHowSamplesArrive) {
  const std::vector<double> samples = with_gaps(coloured_noise(24000));
  const Whitening whitening = measured(samples);
  NoiseEstimator estimator(rate, false);
  for (std::size_t n = 0; n < samples.size(); n += 100) estimator.push(SignalView(samples).part(n, 100));
  EXPECT_EQ(estimator.whitening().gain, whitening.gain);

  const std::vector<double> whole = filtered(whitening, samples);
  for (const std::size_t piece : {1, 777}) {
    const std::vector<double> split = filtered(whitening, samples, Direction::whiten, piece);
    ASSERT_EQ(split.size(), whole.size());
    for (std::size_t n = 0; n < whole.size(); ++n) ASSERT_TRUE(split[n] == whole[n] || std::isnan(whole[n])) << n;
  }
}

TEST(Whitening, IsUndoneAwayFromTheEnds) {
  const std::vector<double> samples = coloured_noise(20000);
  const Whitening whitening = measured(samples);
  const std::vector<double> back = filtered(whitening, filtered(whitening, samples), Direction::restore);
  ASSERT_EQ(back.size(), samples.size());
  for (std::size_t n = 2048; n + 2048 < samples.size(); ++n) ASSERT_NEAR(back[n], samples[n], 0.5) << n;
}

TEST(Whitening, TellsNegativeFrequenciesFromPositive) {
  std::mt19937 random(3);
  std::normal_distribution<double> normal;
  std::vector<std::complex<double>> samples(20000);
  const auto tone = [](double hertz, std::size_t n) {
    return std::polar(1.0, 2 * std::numbers::pi * hertz * static_cast<double>(n) / rate);
  };
  for (std::size_t n = 0; n < samples.size(); ++n) {
    samples[n] = std::complex(normal(random), normal(random)) + 100.0 * tone(-40, n);
  }
  const Whitening whitening = measured(samples, Range{-60, 50});
  EXPECT_GT(whitening.noise[1024 - 160], 100 * whitening.noise[160]);
  EXPECT_EQ(whitening.gain[4 * 58], 0);
  EXPECT_GT(whitening.gain[1024 - 4 * 58], 0);
  const std::vector<double> white = filtered(whitening, samples);
  ASSERT_EQ(white.size(), 2 * samples.size());
  EXPECT_NEAR(2 * mean_product(white, 0), 1, 0.15);
  std::complex<double> line;
  for (std::size_t n = 0; n < samples.size(); ++n) line += std::complex(white[2 * n], white[2 * n + 1]) * tone(40, n);
  // Over a window of 512 samples, what is left of the line must not stand out from the noise.
  EXPECT_LT(512 * std::norm(line / static_cast<double>(samples.size())), 10);
  for (const double value : white) ASSERT_LT(std::abs(value), 4);
}

TEST(Whitening, TakesShortAndConstantSignalsAndRefusesTinyOnes) {
  const std::vector<double> brief = coloured_noise(300);
  EXPECT_EQ(measured(brief).segment(), 32);
  EXPECT_EQ(filtered(measured(brief), brief).size(), brief.size());

  const std::vector<double> constant(500, 7.0);
  const std::vector<double> zeros = filtered(measured(constant), constant);
  EXPECT_EQ(zeros, std::vector<double>(500, 0.0));
  EXPECT_EQ(filtered(measured(constant), zeros, Direction::restore), constant);

  EXPECT_THROW(measured(coloured_noise(20)), Error);
  EXPECT_THROW(WhiteningFilter{Whitening{}}, Error);
}

TEST(Whitening, LetsAPlanFindABurstUnderARumble) {
  std::vector<double> samples = coloured_noise(16384);
  Atom burst;
  burst.time = 30.2;
  burst.frequency = 80;
  burst.width = 0.1;
  burst.amplitude = 2;
  burst.end = 64;
  add_atoms({&burst, 1}, rate, samples);

  Options options;
  options.rate = rate;
  options.order = 1;
  options.whiten = true;
  const Result result = transform(samples, options);
  ASSERT_TRUE(result.whitening);
  const Atom strongest = *std::max_element(result.atoms.begin(), result.atoms.end(),
                                           [](const Atom& a, const Atom& b) { return a.energy < b.energy; });
  EXPECT_NEAR(strongest.time, burst.time, 0.02);
  EXPECT_NEAR(strongest.frequency, burst.frequency, 0.5);
  EXPECT_LT(mean_product(result.residual, 0), 1.1);
  EXPECT_THROW(Plan(options).fit_windows(samples), OptionError);
}

}  // namespace
}  // namespace act
