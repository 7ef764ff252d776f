// Whole recordings as one running residual, and the stops that go with it.
#include <algorithm>

#include "tests/support/backend_test.hpp"

namespace act::test {
namespace {

class RecordingTest : public BackendTest {
 protected:
  static Options whole(std::size_t window = 256) {
    Options options = plain(window, 0);
    options.overlap = 0.5;
    return options;
  }
};
using EveryRecording = RecordingTest;
using FusedRecording = RecordingTest;

double strongest(const Result& result) {
  double most = 0;
  for (const Atom& atom : result.atoms) most = std::max(most, atom.energy);
  return most;
}

/// Loud and quiet stretches, so that it matters where atoms are spent.
Samples uneven_signal(std::size_t windows, unsigned seed, std::size_t window = 256) {
  Samples signal = random_signal(windows, seed, window);
  for (std::size_t n = 0; n < signal.size(); ++n) {
    signal[n] *= std::pow(1.05 + std::sin(static_cast<double>(n) / static_cast<double>(window)), 3);
  }
  return signal;
}

TEST_P(EveryRecording, FindsEventsWhereverTheyFallAndSummarisesThemExactly) {
  std::vector<Chirplet> events;
  events.reserve(9);
  for (int i = 0; i < 9; ++i) events.push_back({0.3 + 0.41 * i, 30.0 + 9 * i, 0.03, 100, 1 + 0.1 * i, 1.0 * i});
  const Samples signal = render(events, 1024);
  Options options = whole(64);
  options.atoms = events.size();
  const Result result = transform(signal, options);
  ASSERT_EQ(result.atoms.size(), events.size());
  EXPECT_GE(snr(signal, rebuild(result.atoms, signal.size())), 50);

  options.atoms.reset();
  const Samples noisy = with_noise(signal, 0.1, 1);
  const Result plain_order = transform(noisy, options);
  EXPECT_NEAR(plain_order.snr(), snr(noisy, rebuild(plain_order.atoms, noisy.size())), 1e-3);

  options.stop_at_noise = true;
  EXPECT_NEAR(transform(with_noise(signal, 0.02, 1), options).atoms.size(), events.size(), 1);
}

TEST_P(EveryRecording, AGridsAtomsStayOnTheGridOfTheirWindow) {
  Options options = whole(64);
  options.grid = Grid::parse("tc=0:63:4,fc=20:100:10,logdt=-4:-3:0.5,c=0");
  options.refine = Refine::off;
  options.atoms = 2;
  const Samples signal = render({{1.5, 40, std::exp(-3.5), 0, 2, 1}, {2.25, 70, std::exp(-3), 0}}, 800);
  const Result result = transform(signal, options);
  EXPECT_GE(snr(signal, rebuild(result.atoms, signal.size())), 40);
  for (const Atom& atom : result.atoms) EXPECT_GE(atom.index, 0);
}

TEST_P(EveryRecording, BatchAndThreadsDoNotChangeTheResult) {
  Samples signal = uneven_signal(40, 2, 64);
  signal[900] = std::nan("");
  for (int stop = 0; stop < 3; ++stop) {
    Options options = whole(64);
    if (stop == 1) options.min_energy = 0.5;
    if (stop == 2) options.total_snr = 15;
    const Samples expected = rebuild(transform(signal, options).atoms, signal.size());
    options.batch = 30;
    options.threads = 3;
    EXPECT_EQ(rebuild(transform(signal, options).atoms, signal.size()), expected) << "stop " << stop;
  }
}

TEST_P(FusedRecording, ALeastEnergyLeavesNoHoles) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937_64 random(seed);
    Options options = whole(seed % 3 == 0 ? 100 : 128);
    options.complex = seed % 2 == 1;
    options.effort = seed % 4 == 2 ? Effort::fast : Effort::standard;
    const std::size_t planes = options.complex ? 2 : 1;
    Samples values = with_noise(uneven_signal(24 * planes, seed, options.window), 0.1, seed);
    const std::size_t length = values.size() / planes;
    // Tiles begin a quarter of a window in, and every two windows from there.
    for (std::size_t edge = options.window / 4; edge < length; edge += options.window) {
      values[planes * (edge - random() % 2)] += static_cast<double>(1 + random() % 8);
    }
    for (int gap = 0; gap < 3; ++gap) {
      const std::size_t first = length / 2 + random() % (length / 2 - 40);
      std::fill_n(&values[planes * first], planes * (1 + random() % 40), std::nan(""));
    }
    const auto view_of = [&](const Samples& parts) {
      SignalView view(parts);
      view.size = length;
      view.type = options.complex ? SampleType::complex128 : SampleType::float64;
      return view;
    };

    const double least = seed % 3 == 1 ? 0.15 : 2;
    options.min_energy = least;
    const Result result = transform(view_of(values), options);
    ASSERT_GT(result.atoms.size(), 30U);
    for (const Atom& atom : result.atoms) ASSERT_GE(atom.energy, least) << "seed " << seed;
    EXPECT_LT(strongest(transform(view_of(result.residual), options)), 2 * least) << "seed " << seed;
    options.min_energy.reset();
    options.overlap = 0;
    options.order = 1;
    EXPECT_LT(strongest(transform(view_of(result.residual), options)), 2 * least) << "seed " << seed;
  }
}

TEST_P(FusedRecording, ACountIsSpentWhereItExplainsMost) {
  const Samples signal = uneven_signal(30, 3);
  for (const double overlap : {0.0, 0.5}) {
    Options options = whole();
    options.overlap = overlap;
    options.order = 2;
    const Result rationed = transform(signal, options);
    options.order = 0;
    options.atoms = rationed.atoms.size();
    const Result spent = transform(signal, options);
    EXPECT_EQ(spent.atoms.size(), rationed.atoms.size());
    EXPECT_GT(spent.snr(), rationed.snr() + 5) << "overlap " << overlap;
    EXPECT_NEAR(spent.snr(), snr(signal, rebuild(spent.atoms, signal.size())), 1e-3);
    EXPECT_EQ(spent.windows[0].stop, StopReason::level);
  }
}

TEST_P(FusedRecording, ATotalSnrIsReachedWithNoAtomToSpare) {
  const Samples signal = uneven_signal(30, 4);
  for (const Effort effort : {Effort::fast, Effort::standard, Effort::thorough}) {
    Options options = whole();
    options.effort = effort;
    options.total_snr = 18;
    const Result result = transform(signal, options);
    EXPECT_GE(snr(signal, rebuild(result.atoms, signal.size())), 18);
    EXPECT_TRUE(result.warnings.empty());
    options.total_snr.reset();
    options.atoms = result.atoms.size() - 2;
    EXPECT_LT(transform(signal, options).snr(), 18);
  }
}

TEST_P(FusedRecording, ATargetThatIsNotReachedIsAWarning) {
  const Samples noise = with_noise(Samples(2000), 1, 5);
  for (auto stop : {&Options::snr, &Options::total_snr, &Options::min_energy}) {
    Options options = whole();
    options.order = 3;
    options.*stop = stop == &Options::min_energy ? 1 : 30;
    const Result result = transform(noise, options);
    ASSERT_EQ(result.warnings.size(), 1U);
    EXPECT_NE(result.warnings[0].find("stopped at 3 atoms"), std::string::npos) << result.warnings[0];
    for (const WindowSummary& window : result.windows) EXPECT_EQ(window.atoms, 3U);
  }
}

TEST_P(FusedRecording, ACountIsOnlyALimit) {
  Options options = whole();
  options.atoms = 1000;
  EXPECT_EQ(transform(render({{5, 40, 0.1, 5}}, 3000), options).atoms.size(), 1U);
  EXPECT_TRUE(transform(Samples(3000), options).atoms.empty());
  EXPECT_TRUE(transform(Samples(3000, std::nan("")), options).windows.empty());
}

TEST_P(FusedRecording, ARepeatedSignalFitsAsItsExcerptDoes) {
  std::vector<double> apart;
  for (const unsigned seed : {5, 6, 7}) {
    Samples excerpt = uneven_signal(20, seed, 128);
    excerpt.resize(excerpt.size() + 512);
    Options options = whole(128);
    options.effort = Effort::fast;
    options.atoms = 30;
    const double once = transform(excerpt, options).snr();
    // Long enough to leave memory for the spool.
    options.atoms = 30 * 100 + 7;
    const Result result = transform(repeated(excerpt, 100), options);
    EXPECT_EQ(result.atoms.size(), *options.atoms);
    apart.push_back(std::abs(result.snr() - once));
  }
  // Rounding may send any one excerpt to another local best.
  std::ranges::sort(apart);
  EXPECT_LE(apart[1], 0.2);
}

TEST_P(FusedRecording, WithNoStopAWindowKeepsAtMostItsOrder) {
  Options options = whole();
  const Result result = transform(uneven_signal(40, 7), options);
  for (const WindowSummary& window : result.windows) EXPECT_LE(window.atoms, 10U);
  EXPECT_NEAR(static_cast<double>(result.atoms.size()) / static_cast<double>(result.windows.size()), 6.5, 0.2);
  EXPECT_EQ(transform(uneven_signal(1, 7), options).atoms.size(), 10U);
}

TEST_P(FusedRecording, ADescentEndsWhereNoAtomFitsWhatIsLeft) {
  for (int variant = 0; variant < 12; ++variant) {
    Samples tone(4096);
    for (std::size_t n = 0; n < tone.size(); ++n) {
      const double t = static_cast<double>(n) / 256 + 1.1 * variant;
      tone[n] = (1 + 0.3 * std::sin(1.7 * t)) * std::cos(two_pi * 40 * t + 2 * std::sin(2.3 * t));
    }
    Options options = whole(512);
    options.detrend = Detrend::linear;
    if (variant % 2 == 0) {
      options.atoms = 100;
    } else {
      options.total_snr = 100;
    }
    EXPECT_GT(transform(tone, options).snr(), 50) << variant;
  }
}

TEST_P(FusedRecording, NoiseGivesHardlyAnyAtoms) {
  Options options = whole(512);
  options.stop_at_noise = true;
  options.detrend = Detrend::linear;
  Samples noise = with_noise(Samples(220000), 1, 8);
  EXPECT_LE(transform(noise, options).atoms.size(), 20U);
  for (std::size_t n = 1; n < noise.size(); ++n) noise[n] += 0.98 * noise[n - 1];
  EXPECT_LE(transform(noise, options).atoms.size(), 20U);
}

TEST_P(FusedRecording, LoneBurstsStayWholeInNoiseThatIsFiltered) {
  const int count = 60;
  std::vector<Chirplet> bursts;
  for (int i = 0; i < count; ++i) bursts.push_back({4.01 * i + 2, 13, 0.12 + 0.003 * i, 0, 40, 1.0 * i});
  const Samples clean = render(bursts, std::size_t{1024} * (count + 1));
  const auto whole_bursts = [](const Samples& signal, const Options& options) {
    return std::ranges::count_if(transform(signal, options).atoms, [](const Atom& atom) {
      return std::abs(atom.amplitude - 40) < 4 && std::abs(atom.frequency - 13) < 0.2;
    });
  };
  Options options = whole(512);
  options.frequency = {10, 16};
  EXPECT_GE(whole_bursts(with_noise(clean, 3, 4), options), count - 1);

  // Nothing is left above 35 Hz.
  const Samples white = with_noise(Samples(clean.size() + 128), 6, 5);
  Samples signal = clean;
  for (int lag = -64; lag < 64; ++lag) {
    const double u = lag + 0.5;
    const double tap = std::sin(two_pi * 30 / 256 * u) * 2 / (two_pi * u) * std::exp(-u * u / 512);
    for (std::size_t n = 0; n < signal.size(); ++n) signal[n] += tap * white[n + 64 + lag];
  }
  options = whole(512);
  options.stop_at_noise = true;
  EXPECT_GE(whole_bursts(signal, options), count - 1);
}

TEST_P(FusedRecording, DenseSignalsAreFittedDownToTheNoise) {
  ACT_REQUIRE_SHARED_SIGNALS();
  for (const auto& [name, rate, target] : {std::tuple{"robin_44100hz", 44100, 18.0}, {"speech_16000hz", 16000, 13.5}}) {
    std::ifstream file(shared_signal(std::string("long/") + name + ".npy"), std::ios::binary);
    std::vector<float> stored(32768);
    file.seekg(128).read(reinterpret_cast<char*>(stored.data()), std::ssize(stored) * 4);
    const Samples clean(stored.begin(), stored.end());
    Options options = whole(0);
    options.rate = rate;
    options.stop_at_noise = true;
    const Result result = transform(with_noise(clean, std::sqrt(energy(clean) / 32768 / 10), 9), options);
    EXPECT_GE(snr(clean, rebuild(result.atoms, clean.size(), rate)), target) << name;
  }
}

TEST_P(FusedRecording, TonesAndBeatsWithNoQuietMomentAreNotNoise) {
  Options options = whole(512);
  options.stop_at_noise = true;
  std::vector<Chirplet> harmonics;
  std::vector<Chirplet> beats;
  for (int i = 1; i <= 12; ++i) harmonics.push_back({0, 5.0 * i, 1e9, 0, 1, 1.0 * i});
  for (int i = 1; i < 64; ++i) beats.push_back({0.5 * i, 0, 0.012, 0, 3});
  for (const auto& parts : {harmonics, beats}) {
    const Samples clean = render(parts, 8192);
    EXPECT_GE(snr(clean, rebuild(transform(with_noise(clean, 0.1, 10), options).atoms, clean.size())), 20);
  }
}

TEST_P(FusedRecording, WhatLiesOutsideTheBandIsNotImitated) {
  Options options = whole(512);
  options.rate = 32000;
  options.frequency = {500, 10000};
  options.stop_at_noise = true;
  EXPECT_LE(transform(render({{0, 300, 1e9, 0}}, 32000, 32000), options).atoms.size(), 10U);

  options = whole(512);
  options.frequency = {11, 16};
  options.width = {0.15, 1};
  const Samples spindle = render({{20, 13, 0.3, 1, 20}}, 8000);
  for (const double outside : {5.0, 10.0, 17.5}) {
    const Samples signal = with_noise(render({{8, outside, 0.5, 0, 150}, {20, 13, 0.3, 1, 20}}, 8000), 0.3, 11);
    const Result result = transform(signal, options);
    for (const Atom& atom : result.atoms) EXPECT_LE(atom.amplitude, std::abs(atom.time - 20) < 0.1 ? 21 : 3) << outside;
    const Samples fit = rebuild(result.atoms, signal.size());
    EXPECT_GE(snr(std::span(spindle).last(4000), std::span(fit).last(4000)), 25);
    EXPECT_NEAR(result.snr(), snr(signal, fit), 1e-3);
    EXPECT_GE(result.band_snr(), 20);
  }
}

INSTANTIATE_TEST_SUITE_P(All, EveryRecording, testing::ValuesIn(every_backend()), test_name);
INSTANTIATE_TEST_SUITE_P(Fused, FusedRecording, testing::ValuesIn(fused_backends()), test_name);

}  // namespace
}  // namespace act::test
