#include <functional>
#include <random>

#include "tests/data/readers/reading.hpp"

namespace act::test {
namespace {

using Stamper = std::function<std::string(int)>;
using Loss = std::function<bool(int)>;

bool no_loss(int) { return false; }

/// Sample n holds n % 1000, so a sample in the wrong place shows.
Reading read_stamped(int count, const Stamper& stamp, const Loss& is_lost, const std::string& header = "time,a\n") {
  std::string file = header;
  for (int n = 0; n < count; ++n) {
    const std::string text = stamp(n);
    if (!is_lost(n)) file += fmt::format("{},{}\n", text, n % 1000);
  }
  return read_bytes(file);
}

/// The most by which a sample is from its true place.
int worst_shift(const Reading& reading) {
  double worst = 0;
  for (std::size_t n = 0; n < reading.samples[0].size(); ++n) {
    worst = std::fmax(worst, std::abs(std::remainder(reading.samples[0][n] - static_cast<double>(n), 1000)));
  }
  return static_cast<int>(worst);
}

Stamper in_milliseconds(double rate) {
  return [rate](int n) { return fmt::format("{:.3f}", 100 + n / rate); };
}

/// Packets of twelve, each late by up to four samples, as from a Muse.
Stamper in_late_packets(unsigned seed) {
  return [random = std::mt19937(seed), delay = 0.0](int n) mutable {
    if (n % 12 == 0) delay = static_cast<double>(random() % 400) / 100;
    return fmt::format("{:.3f}", 1.6e9 + (n + delay) / 256);
  };
}

TEST(Timeline, RoundedStampsGiveTheTrueRateAndNoGaps) {
  for (const double rate :
       {12.8, 128.0, 173.61, 256.0, 360.0, 400.0, 512.0, 600.0, 800.0, 960.0, 1024.0, 2048.0, 8000.0}) {
    const Reading reading = read_stamped(3000, in_milliseconds(rate), no_loss);
    EXPECT_NEAR(reading.rate(), rate, rate == 173.61 ? 0.011 : 0);
    EXPECT_EQ(reading.samples[0].size(), 3000) << rate;
    EXPECT_EQ(reading.warnings(), "") << rate;
  }
}

TEST(Timeline, StampsThatGrowCoarserMakeNoGaps) {
  for (const auto& [rate, coarser_at] : {std::pair{256.0, 1000.0}, {800.0, 100.0}, {2000.0, 100.0}}) {
    const auto six_digits = [step = 1 / rate, end = coarser_at](int n) {
      return fmt::format("{:g}", end + (n - 9000) * step);
    };
    const Reading reading = read_stamped(11000, six_digits, no_loss);
    EXPECT_EQ(reading.rate(), rate);
    EXPECT_EQ(reading.warnings(), "") << rate;
  }
}

TEST(Timeline, ARateThatIsNotRoundIsKept) {
  EXPECT_EQ(read_stamped(
                500, [](int n) { return fmt::format("{}", n / 255.97); }, no_loss)
                .rate(),
            255.97);
}

TEST(Timeline, LostRowsAreFoundToTheSample) {
  for (const double rate : {100.0, 256.0, 360.0, 512.0, 1000.0}) {
    std::mt19937 random(2);
    const auto is_lost = [&](int n) { return n > 0 && n < 2999 && (random() % 30 == 0 || (n > 1000 && n < 1777)); };
    const Reading reading = read_stamped(3000, in_milliseconds(rate), is_lost);
    EXPECT_EQ(reading.rate(), rate);
    EXPECT_EQ(worst_shift(reading), 0) << rate;
  }
}

TEST(Timeline, JitterIsNotAGap) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    const Reading reading = read_stamped(seed == 0 ? 20000 : 1500, in_late_packets(seed), no_loss);
    EXPECT_EQ(reading.rate(), 256) << seed;
    EXPECT_EQ(reading.warnings(), "") << seed;
  }
}

TEST(Timeline, LostPacketsAreFoundDespiteJitter) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    const Reading reading =
        read_stamped(4000, in_late_packets(seed), [](int n) { return n / 12 == 50 || n / 600 == 4; });
    EXPECT_EQ(reading.rate(), 256) << seed;
    EXPECT_LE(worst_shift(reading), 2) << seed;
  }
}

TEST(Timeline, StampsSharedByManyRows) {
  const auto whole_seconds = [](int n) { return fmt::format("10:00:{:02}", n / 250); };
  const Reading reading = read_stamped(6000, whole_seconds, no_loss);
  EXPECT_EQ(reading.rate(), 250);
  EXPECT_EQ(reading.samples[0].size(), 6000);
  const auto first_of_ten = [](int n) { return n % 10 == 0 ? fmt::format("{}", n / 200.0) : ""; };
  EXPECT_EQ(read_stamped(2000, first_of_ten, no_loss).rate(), 200);
}

TEST(Timeline, OneWildStampChangesNothing) {
  const Reading reading = read_stamped(
      200, [](int n) { return fmt::format("{}", n == 50   ? 9e5
                                                : n == 90 ? 0
                                                          : n / 100.0); }, no_loss);
  EXPECT_EQ(reading.rate(), 100);
  EXPECT_EQ(reading.warnings(), "");
}

TEST(Timeline, AClockThatRestartsOrChangesPaceIsReported) {
  const Reading restarted = read_stamped(
      200, [](int n) { return fmt::format("{}", n % 120 / 100.0); }, no_loss);
  EXPECT_EQ(restarted.rate(), 100);
  EXPECT_EQ(worst_shift(restarted), 0);
  EXPECT_TRUE(mentions(restarted.warnings(), "steps back or repeats at line 122"));
  const auto slowing = [](int n) { return fmt::format("{}", n / 100.0 + std::max(n - 500, 0) / 400.0); };
  EXPECT_TRUE(mentions(read_stamped(1000, slowing, no_loss).warnings(), "not evenly spaced"));
}

TEST(Timeline, RowNumbersAddedLaterHideNoGap) {
  const auto is_lost = [](int n) { return n / 120 == 5; };
  const auto stamp = [&, time = in_late_packets(1)](int n) {
    return fmt::format("{},{}", n < 600 ? n : n - 120, time(n));
  };
  EXPECT_LE(worst_shift(read_stamped(2000, stamp, is_lost, "# fs=256\n,time,a\n")), 2);
}

TEST(Timeline, ACounterShowsWhatJitterHides) {
  const auto stamp = [](int n) { return fmt::format("{},{}", n % 256, 1600000000000 + n / 8 * 32); };
  const auto is_lost = [](int n) { return n == 100 || n == 511 || (n >= 900 && n < 1500); };
  const Reading reading = read_stamped(3000, stamp, is_lost, "%Sample Rate = 250 Hz\nSample Index,Timestamp,a\n");
  EXPECT_EQ(reading.samples[0].size(), 3000);
  EXPECT_EQ(worst_shift(reading), 0);
}

}  // namespace
}  // namespace act::test
