// How close the fit is, and whether its parameters and error bars can be believed.
#include <algorithm>
#include <array>
#include <iostream>

#include "tests/support/backend_test.hpp"

namespace act::test {
namespace {

class FitQuality : public BackendTest {
 protected:
  /// Each window's SNR against the noise-free signal.
  static Samples recovery(const Samples& clean, double deviation, int order, Effort effort = Effort::standard) {
    Options options = plain(512, order);
    options.effort = effort;
    return window_snrs(clean, rebuild(transform(with_noise(clean, deviation, 11), options).atoms, clean.size()));
  }
};

/// Prints a figure for the manual, and returns it.
double shown(const std::string& name, double figure) {
  std::cout << name << ": " << figure << '\n';
  return figure;
}

double median(Samples values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

double rms(const Samples& signal) { return std::sqrt(energy(signal) / static_cast<double>(signal.size())); }

/// Noise whose power falls as 1 / f, as a sum of octave-spaced first-order processes.
Samples pink_noise(std::size_t length, unsigned seed) {
  Samples noise(length);
  for (unsigned octave = 0; octave < 14; ++octave) {
    const double pole = std::exp(-4 / std::pow(2, octave));
    const Samples drive = with_noise(Samples(length), std::sqrt(1 - pole * pole), 100 * seed + octave);
    double state = 0;
    for (std::size_t n = 0; n < length; ++n) noise[n] += state = pole * state + drive[n];
  }
  return noise;
}

double share_without_atoms(const Result& result) {
  const auto empty = std::count_if(result.windows.begin(), result.windows.end(), [](auto& w) { return w.atoms == 0; });
  return static_cast<double>(empty) / static_cast<double>(result.windows.size());
}

TEST_P(FitQuality, Panel) {
  ACT_REQUIRE_SHARED_SIGNALS();
  const std::pair<std::string, int> files[] = {{"tones", 256},   {"muse_eeg", 256}, {"sleep_eeg", 200},
                                               {"ecg", 360},     {"speech", 16000}, {"finch", 32000},
                                               {"robin", 44100}, {"bat", 250000}};
  for (const auto& [effort, target] :
       {std::pair{Effort::fast, 20.2}, {Effort::standard, 20.6}, {Effort::thorough, 21.4}}) {
    Samples means;
    for (const auto& [name, rate] : files) {
      const Samples signal = read_panel(name + "_" + std::to_string(rate) + "hz");
      Options options = plain();
      options.rate = rate;
      options.effort = effort;
      const Result result = transform(signal, options);
      means.push_back(mean(window_snrs(signal, rebuild(result.atoms, signal.size(), rate))));
      std::cout << name << ' ' << means.back() << "  ";
      for (const Atom& atom : result.atoms) {
        double peak = 0;
        for (std::size_t n = 0; n < 512; ++n) peak = std::max(peak, std::abs(signal[atom.window * 512 + n]));
        EXPECT_LE(atom.amplitude, 3.001 * peak) << name;
      }
    }
    EXPECT_GE(shown(std::string(to_string(effort)), mean(means)), target);
  }
}

TEST_P(FitQuality, PublishedTones) {
  ACT_REQUIRE_SHARED_SIGNALS();
  const Samples signal = read_panel("tones_256hz");
  Options options = plain();
  const auto score = [&] {
    return mean(window_snrs(signal, rebuild(transform(signal, options).atoms, signal.size())));
  };
  EXPECT_GE(shown("automatic", score()), 15.8);
  options.grid = Grid::parse(reference_grid);
  options.phase = Phase::zero;
  options.refine = Refine::single;
  EXPECT_GE(shown("reference grid", score()), 14.0);
}

TEST_P(FitQuality, FourTonesAreFourAtoms) {
  const double sine = -two_pi / 4;
  const Samples tones = render(
      {{0, 10, 1e9, 0, 0.5, sine}, {0, 20, 1e9, 0, 0.3, sine}, {0, 6, 1e9, 0, 0.4, sine}, {0, 8, 1e9, 2, 0.2, sine}},
      512);
  EXPECT_GE(shown("mean dB", mean(recovery(repeated(tones, 100), 0.1, 4))), 25);
}

TEST_P(FitQuality, CrossingChirps) {
  Samples clean;
  for (int i = 0; i < 100; ++i)
    append(clean, render({{1, 64, 0.35, 55, 1, 0.7 * i}, {1, 64, 0.35, -55, 1, 1.9 * i}}, 512));
  EXPECT_GE(shown("median dB", median(recovery(clean, rms(clean), 2))), 14);
}

TEST_P(FitQuality, ChirpUnderStrongerNoise) {
  std::mt19937_64 random(5);
  const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  Samples clean;
  for (int i = 0; i < 500; ++i) {
    Samples window = render(
        {{between(0.8, 1.2), between(55, 73), between(0.25, 0.4), between(-55, 55), 1, between(0, two_pi)}}, 512);
    const double size = rms(window);
    for (double& value : window) value /= size;
    append(clean, window);
  }
  const Samples snrs = recovery(clean, std::pow(10, 9.0 / 20), 1);
  EXPECT_GE(shown("found of 500", std::count_if(snrs.begin(), snrs.end(), [](double db) { return db >= 3; })), 475);
}

TEST_P(FitQuality, ThreeOverlappingAtoms) {
  for (const double phase_step : {0.0, 1.3}) {
    Samples clean;
    for (int i = 0; i < 21; ++i) {
      std::vector<Chirplet> atoms = {{0.78125, 2, 1, 10}, {0.234375, 4, 0.3679, -10}, {0.390625, 3, 1, 2}};
      for (Chirplet& atom : atoms) {
        atom.phase = phase_step * i * atom.frequency;
        atom.amplitude = 1 / rms(render({atom}, 512));
      }
      append(clean, render(atoms, 512));
    }
    EXPECT_GE(shown("median dB", median(recovery(clean, 0.01 * rms(clean), 3, Effort::thorough))), 40);
  }
}

TEST_P(FitQuality, SpreadMeetsTheCramerRaoBoundAndIntervalsHoldTheTruth) {
  const Chirplet truth{1.02, 40, 0.2, 15, 1, 0.6};
  const Samples clean = render({truth}, 512);
  const double deviation = rms(clean) / std::sqrt(10);
  const int trials = 1000;
  const Result result = transform(with_noise(repeated(clean, trials), deviation, 3), plain(512, 1));
  ASSERT_EQ(result.atoms.size(), trials);

  // The bounds for a Gaussian chirplet far from the window's ends, 0 Hz and the Nyquist frequency.
  const double unit = deviation / std::sqrt(energy(clean));
  const double time = std::sqrt(2) * unit * truth.width;
  const std::array bounds = {time,
                             std::hypot(std::sqrt(2) * unit / (two_pi * truth.width), truth.chirp * time),
                             std::sqrt(2) * unit * truth.width,
                             std::sqrt(2) * unit / (two_pi / 2 * truth.width * truth.width),
                             std::sqrt(1.5) * unit,
                             std::hypot(std::sqrt(1.5) * unit, two_pi * truth.frequency * time)};
  for (std::size_t p = 0; p < bounds.size(); ++p) {
    Samples misses;
    int covered = 0;
    for (const Atom& a : result.atoms) {
      misses.push_back(std::array{a.time - a.start - truth.time, a.frequency - truth.frequency, a.width - truth.width,
                                  a.chirp - truth.chirp, a.amplitude - truth.amplitude,
                                  std::remainder(a.phase - truth.phase, two_pi)}[p]);
      const AtomErrors& e = a.error;
      covered +=
          std::abs(misses.back()) <= 1.96 * std::array{e.time, e.frequency, e.width, e.chirp, e.amplitude, e.phase}[p];
    }
    EXPECT_NEAR(shown("spread / bound", rms(misses) / bounds[p]), 1, 0.2) << "parameter " << p;
    EXPECT_NEAR(shown("covered", covered), 950, 20) << "parameter " << p;
  }
}

TEST_P(FitQuality, IntervalsHoldTheTruthForAtomsThatOverlapByHalf) {
  // Sweeps that meet, one tone twice, and two bursts that a single chirp would join.
  const std::vector<std::vector<Chirplet>> pairs = {{{0.85, 40, 0.12, 20, 1, 0.6}, {1.09, 40, 0.12, -20, 0.8, 0.6}},
                                                    {{0.85, 30, 0.1, 0, 1, 0}, {1.085, 30, 0.1, 0, 1, 1}},
                                                    {{0.9, 20, 0.15, 3, 1, 0.3}, {1.05, 24, 0.15, -2, 0.8, 2}}};
  const int trials = 500;
  // At 10 dB the noise lets the second pair be split in other ways.
  for (const auto& [pair, db] : {std::pair{0, 10.0}, {1, 20.0}, {2, 10.0}}) {
    const std::vector<Chirplet>& truth = pairs[pair];
    const Samples clean = render(truth, 512);
    const Samples noisy = with_noise(repeated(clean, trials), rms(clean) * std::pow(10, -db / 20), 3);
    std::array<int, 5> covered{};
    for (const Atom& a : transform(noisy, plain(512, 2)).atoms) {
      const double time = a.time - a.start;
      const Chirplet& own = truth[2 * time > truth[0].time + truth[1].time ? 1 : 0];
      const std::array misses = {(time - own.time) / a.error.time, (a.frequency - own.frequency) / a.error.frequency,
                                 (a.width - own.width) / a.error.width, (a.chirp - own.chirp) / a.error.chirp,
                                 (a.amplitude - own.amplitude) / a.error.amplitude};
      for (std::size_t p = 0; p < misses.size(); ++p) covered[p] += std::abs(misses[p]) <= 1.96;
    }
    for (const int count : covered) EXPECT_NEAR(shown("share covered", count / (2.0 * trials)), 0.94, 0.04);
  }
}

TEST_P(FitQuality, OverlappingEventsArePartedInWindowsAndInRecordings) {
  std::mt19937_64 random(5);
  const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  const int count = 100;
  std::vector<Chirplet> events;
  for (int i = 0; i < count; ++i) {
    // They lie 2 to 2.6 spreads apart, in any direction of the time-frequency plane.
    const double width = between(0.07, 0.11);
    const std::complex<double> apart = std::polar(between(2, 2.6), between(0, two_pi));
    events.push_back({2.0 * i + between(0.9, 1.1), 50, width, 0, 1, between(0, two_pi)});
    events.push_back({events.back().time + width * apart.real(), 50 + apart.imag() / (two_pi * width),
                      width * between(0.8, 1.25), 0, between(0.6, 1), between(0, two_pi)});
  }
  const Samples clean = render(events, std::size_t{512} * count);
  Options whole = plain(512, 0);
  whole.overlap = 0.5;
  whole.atoms = events.size();
  for (const Options& options : {plain(512, 2), whole}) {
    const Result result = transform(with_noise(clean, 0.01, 2), options);
    // Two true atoms reach about 45 dB, and any other two about 25.
    const Samples snrs = window_snrs(clean, rebuild(result.atoms, clean.size()));
    EXPECT_GE(shown("parted", static_cast<double>(std::ranges::count_if(snrs, [](double db) { return db > 38; }))), 85);
  }
}

TEST_P(FitQuality, SnrIsAMatchedFiltersAndNoiseSeldomReachesSeven) {
  const Samples clean = render({{1.02, 40, 0.2, 15, 1, 0.6}}, 512);
  Options options = plain();
  options.overlap = 0.5;
  Samples of_events, of_noise;
  for (const Atom& atom : transform(with_noise(repeated(clean, 100), 0.2, 5), options).atoms) {
    (atom.energy > energy(clean) / 2 ? of_events : of_noise).push_back(atom.snr);
  }
  ASSERT_EQ(of_events.size(), 100);
  EXPECT_NEAR(mean(of_events) / (std::sqrt(energy(clean)) / 0.2), 1, 0.03);
  const auto passed = std::ranges::count_if(of_noise, [](double snr) { return !(snr < 7); });
  EXPECT_LE(shown("share of noise atoms", static_cast<double>(passed) / static_cast<double>(of_noise.size())), 0.01);
}

TEST_P(FitQuality, NoiseThatAtomsDrainFromANarrowBandStillCounts) {
  Options options = plain();
  options.overlap = 0.5;
  options.frequency = {11, 16};
  // About 1.3% pass, and twice that if the band is not taken to be flat. It takes thousands to tell those apart.
  const std::vector<Atom> atoms = transform(with_noise(Samples(512 * 400), 1, 5), options).atoms;
  ASSERT_GT(atoms.size(), 3000);
  const auto passed = std::ranges::count_if(atoms, [](const Atom& atom) { return !(atom.snr < 7); });
  EXPECT_LE(shown("share of noise atoms", static_cast<double>(passed) / static_cast<double>(atoms.size())), 0.02);
}

TEST_P(FitQuality, NoiseThatAtomsDrainFromItsLowEndStillCounts) {
  Samples noise = with_noise(Samples(512 * 40), 1, 5);
  for (std::size_t n = 1; n < noise.size(); ++n) noise[n] += 0.95 * noise[n - 1];
  Options options = plain();
  options.overlap = 0.5;
  const std::vector<Atom> atoms = transform(noise, options).atoms;
  ASSERT_GT(atoms.size(), 400);
  EXPECT_LE(std::ranges::count_if(atoms, [](const Atom& atom) { return !(atom.snr < 7); }), 15);
}

TEST_P(FitQuality, AnAtomThatALimitHoldsIsMarked) {
  Options options = plain(512, 2);
  options.width = {0.05, 0.15};
  const Samples signal = render({{0.6, 20, 0.2, 0, 1}, {1.4, 90, 0.1, 0, 1}}, 512);
  const Result result = transform(with_noise(signal, 0.01, 1), options);
  ASSERT_EQ(result.atoms.size(), 2);
  for (const Atom& atom : result.atoms) EXPECT_EQ(atom.at_limit, atom.frequency < 50 ? 1 : 0);
}

TEST_P(FitQuality, ErrorBarsFollowTheNoiseAtTheAtomsFrequency) {
  Samples signal = pink_noise(512 * 40, 1);
  const Samples bursts = repeated(render({{0.6, 10, 0.1, 0, 30}, {1.4, 90, 0.1, 0, 30}}, 512), 40);
  for (std::size_t n = 0; n < signal.size(); ++n) signal[n] += bursts[n];
  Options options = plain(512, 2);
  options.detrend = Detrend::linear;
  Samples low, high;
  for (const Atom& atom : transform(signal, options).atoms)
    (atom.frequency < 50 ? low : high).push_back(atom.error.amplitude);
  EXPECT_NEAR(mean(low) / mean(high), 2.7, 0.7);
}

TEST_P(FitQuality, NoiseGivesNoAtoms) {
  Options options = plain(512, 0);
  options.stop_at_noise = true;
  options.detrend = Detrend::linear;
  const Result white = transform(with_noise(Samples(512 * 400), 1, 7), options);
  EXPECT_GE(shown("white", share_without_atoms(white)), 0.95);
  EXPECT_EQ(white.windows.front().stop, StopReason::noise);
  EXPECT_GE(shown("1/f", share_without_atoms(transform(pink_noise(512 * 400, 2), options))), 0.90);
}

TEST_P(FitQuality, ThirtyBurstsAreThirtyWholeAtoms) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    std::mt19937_64 random(seed);
    const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    std::vector<Chirplet> bursts(30);
    for (std::size_t i = 0; i < bursts.size(); ++i) {
      bursts[i] = {1.2 + 1.98 * static_cast<double>(i) + between(-0.4, 0.4),
                   between(6, 60),
                   between(0.06, 0.25),
                   between(-10, 10),
                   1,
                   between(0, two_pi)};
    }
    Options options;
    options.rate = 256;
    options.stop_at_noise = true;
    options.backend = GetParam();
    const Result result = transform(with_noise(render(bursts, 60 * 256), 0.25, seed), options);
    for (const Chirplet& burst : bursts) {
      const auto is_it = [&](const Atom& a) {
        return std::abs(a.time - burst.time) < 0.4 * burst.width && std::abs(a.frequency - burst.frequency) < 1.5 &&
               std::abs(a.width / burst.width - 1) < 0.3 && !a.cut && a.start <= std::max(a.time - 4 * a.width, 0.0) &&
               a.end >= std::min(a.time + 4 * a.width, 60.0);
      };
      EXPECT_EQ(std::count_if(result.atoms.begin(), result.atoms.end(), is_it), 1)
          << "at " << burst.time << " s, width " << burst.width;
    }
    EXPECT_LE(shown("atoms", result.atoms.size()), 35);
  }
}

TEST_P(FitQuality, AToneAndAClickAreOneAtomEach) {
  Samples click(512);
  click[200] = 1;
  for (const Effort effort : {Effort::fast, Effort::standard, Effort::thorough}) {
    for (const Samples& signal : {click, render({{0, 17.3, 1e9, 0, 2, 1}}, 512), render({{0, 100, 1e9, 0}}, 512)}) {
      Options options = plain();
      options.effort = effort;
      const Result result = transform(signal, options);
      EXPECT_EQ(result.atoms.size(), 1U) << to_string(effort);
      EXPECT_EQ(result.windows[0].stop, StopReason::exhausted);
      EXPECT_GE(shown("dB", snr(signal, rebuild({result.atoms[0]}, 512))), 60);
    }
  }
}

TEST_P(FitQuality, ASteadyToneSeldomNeedsASecondAtom) {
  constexpr std::size_t tones = 100;
  Samples signal;
  for (std::size_t i = 0; i < tones; ++i)
    append(signal, render({{0, 5 + 1.17 * static_cast<double>(i), 1e9, 0, 1, static_cast<double>(i)}}, 512));
  for (const Effort effort : {Effort::fast, Effort::standard, Effort::thorough}) {
    Options options = plain();
    options.effort = effort;
    const Result result = transform(signal, options);
    EXPECT_GE(std::ranges::count(result.windows, 1U, &WindowSummary::atoms), 97) << to_string(effort);
  }
}

TEST_P(FitQuality, RateAndScaleLeaveThePhysicalAtomsAlone) {
  const std::vector<Chirplet> bursts = {
      {1.3, 12, 0.2, 3, 2, 0.4}, {3.84, 25, 0.12, -8, 1.5, 2}, {6.5, 7, 0.3, 0, 1, -1}};
  for (const auto& [rate, scale] : {std::pair{100.0, 1.0}, {200, 1}, {256, 1}, {256, 1e-21}, {256, 1e9}}) {
    Samples signal = render(bursts, static_cast<std::size_t>(8 * rate), rate);
    for (double& value : signal) value *= scale;
    Options options;
    options.rate = rate;
    options.backend = GetParam();
    std::vector<Atom> atoms = transform(signal, options).atoms;
    const double floor = 0.05 * scale;
    std::erase_if(atoms, [floor](const Atom& atom) { return atom.amplitude < floor; });
    std::sort(atoms.begin(), atoms.end(), [](auto& a, auto& b) { return a.time < b.time; });
    ASSERT_EQ(atoms.size(), bursts.size()) << rate << " Hz";
    for (std::size_t i = 0; i < atoms.size(); ++i) {
      EXPECT_NEAR(atoms[i].time, bursts[i].time, 1e-3);
      EXPECT_NEAR(atoms[i].frequency, bursts[i].frequency, 0.01);
      EXPECT_NEAR(atoms[i].width, bursts[i].width, 1e-3);
      EXPECT_NEAR(atoms[i].chirp, bursts[i].chirp, 0.05);
      EXPECT_NEAR(atoms[i].amplitude / scale, bursts[i].amplitude, 5e-3);
    }
  }
}

TEST_P(FitQuality, AtomsLimitedToABandStayNearIt) {
  Options options = plain();
  options.frequency = {8, 13};
  for (const Atom& atom : transform(pink_noise(512 * 10, 3), options).atoms) {
    EXPECT_LE(std::abs(atom.chirp) * std::min(atom.width, 1.0), 2.501);
    EXPECT_LE(1 / (two_pi * atom.width), 2.501);
  }
}

TEST_P(FitQuality, LongWindows) {
  for (const std::size_t window : {5120, 65536}) {
    const double seconds = static_cast<double>(window) / 256;
    const Samples clean = render({{0.5 * seconds, 31.1, 0.3 * seconds, 0.4 / seconds / seconds, 0.3},
                                  {0.3 * seconds, 80, 0.05 * seconds, 30 / seconds, 1},
                                  {0.8 * seconds, 55, 0.05, 0, 20}},
                                 window);
    const Result result = transform(with_noise(clean, 0.1, 1), plain(window, 3));
    EXPECT_GE(shown("dB", snr(clean, rebuild(result.atoms, window))), 30) << window;
  }
}

INSTANTIATE_TEST_SUITE_P(Fused, FitQuality, testing::ValuesIn(fused_backends()), test_name);

}  // namespace
}  // namespace act::test
