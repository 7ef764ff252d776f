// What every back end must do. Windows are short so that a stored dictionary stays small.
#include "tests/support/backend_test.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>

namespace act::test {
namespace {

using EveryBackend = BackendTest;
constexpr std::size_t window = 128;

/// The obvious loop over the dictionary's rows.
std::size_t best_atom(const Dictionary& dictionary, std::span<const double> residual) {
  Samples rows(dictionary.rows_per_atom() * dictionary.row_length());
  std::pair<double, std::size_t> best{-1, 0};
  for (std::size_t atom = 0; atom < dictionary.size(); ++atom) {
    dictionary.render(atom, rows);
    double score = 0;
    for (auto row = rows.begin(); row != rows.end(); row += static_cast<std::ptrdiff_t>(residual.size())) {
      score += std::pow(std::inner_product(residual.begin(), residual.end(), row, 0.0), 2);
    }
    if (score > best.first) best = {score, atom};
  }
  return best.second;
}

std::vector<std::complex<double>> complex_signal(const std::vector<Chirplet>& chirplets) {
  std::vector<std::complex<double>> signal(window);
  for (std::size_t n = 0; n < window; ++n) {
    for (const Chirplet& chirplet : chirplets) signal[n] += chirplet.at(static_cast<double>(n) / 256);
  }
  return signal;
}

void expect_same_shape(const Atom& a, const Atom& b, double tolerance) {
  EXPECT_NEAR(a.time - a.start, b.time - b.start, tolerance * b.width);
  EXPECT_NEAR(a.frequency, b.frequency, tolerance / b.width);
  EXPECT_NEAR(a.width, b.width, tolerance * b.width);
  EXPECT_NEAR(a.chirp, b.chirp, tolerance / (b.width * b.width));
}

TEST_P(EveryBackend, FindsTheReferenceGridsAnswers) {
  ACT_REQUIRE_SHARED_SIGNALS();
  Options options = plain(512, 1);
  options.grid = Grid::parse(reference_grid);
  options.phase = Phase::zero;
  options.refine = Refine::off;
  Plan plan(options);
  for (const std::string name : {"tones", "muse_eeg"}) {
    const Samples signal = read_panel(name + "_256hz");
    const Result result = plan.fit_windows(signal);
    EXPECT_EQ(plan.fit_windows(std::span(signal).first(512)).atoms.at(0).index, result.atoms.at(0).index);
    std::ifstream answers(shared_signal("panel/grid_answers_" + name + ".csv"));
    std::string line;
    std::getline(answers, line);
    for (const Atom& atom : result.atoms) {
      ASSERT_TRUE(std::getline(answers, line));
      std::replace(line.begin(), line.end(), ',', ' ');
      double number = 0, index = 0, tc = 0, fc = 0, logdt = 0, c = 0, score = 0;
      std::istringstream(line) >> number >> index >> tc >> fc >> logdt >> c >> score;
      EXPECT_EQ(atom.index, index) << name << " window " << number;
      EXPECT_NEAR((atom.time - atom.start) * 256, tc, 1e-9);
      EXPECT_NEAR(atom.frequency, fc, 1e-9);
      EXPECT_NEAR(std::log(atom.width), logdt, 1e-9);
      EXPECT_NEAR(atom.chirp, 2 * c, 1e-9);
      EXPECT_NEAR(std::sqrt(atom.energy) * std::cos(atom.phase), score, 1e-4 * std::abs(score));
    }
    EXPECT_EQ(result.atoms.size(), signal.size() / 512);
  }
}

TEST_P(EveryBackend, SearchesAnyGridAsThePlainLoopDoes) {
  const Samples signal = random_signal(3, 1, window);
  for (const char* spec :
       {"tc=0:127:9,fc=0:128:8,logdt=-4:-1:0.75,c=-30:50:20", "tc=3.5:120:12.8,fc=5:120:9,logdt=-3:-2:1,c=7"}) {
    for (const auto& [phase, precision] : {std::pair{Phase::free, Precision::float32},
                                           {Phase::zero, Precision::float32},
                                           {Phase::free, Precision::float64}}) {
      Options options = plain(window, 1);
      options.grid = Grid::parse(spec);
      options.phase = phase;
      options.precision = precision;
      options.refine = Refine::off;
      options.frequency = {0, 110};
      Plan plan(options);
      for (const Atom& atom : plan.fit_windows(signal).atoms) {
        EXPECT_EQ(atom.index, best_atom(plan.dictionary(), std::span(signal).subspan(atom.window * window, window)))
            << spec;
      }
    }
  }
}

TEST_P(EveryBackend, SearchesPastAtomsWhoseCosineVanishes) {
  // At the Nyquist frequency, half-way between samples.
  Options options = plain(64, 1);
  options.grid = Grid::parse("tc=0.5:63:4,fc=64:128:64,logdt=-5:-1:0.1,c=0");
  options.phase = Phase::zero;
  options.refine = Refine::off;
  const Result result = transform(with_noise(Samples(640), 1, 2), options);
  ASSERT_EQ(result.atoms.size(), 10);
  for (const Atom& atom : result.atoms) EXPECT_EQ(atom.frequency, 64);
}

TEST_P(EveryBackend, SearchesAComplexGrid) {
  const std::vector<std::complex<double>> signals[] = {
      complex_signal({{0.2, -41, 0.06, 30, 2, 1}, {0.3, 41, 0.06, 0, 1, 0}}),
      complex_signal({{0.01, 20, 0.1, -40, 2, 1}}), complex_signal({{0.49, -70, 0.1, 20, 2, -1}})};
  for (const std::string centres : {"0:127:8", "0:127:12.7"}) {
    for (const Phase phase : {Phase::free, Phase::zero}) {
      Options options = plain(window, 1);
      options.complex = true;
      options.grid = Grid::parse("tc=" + centres + ",fc=-100:100:4,logdt=-3.5:-2:0.5,c=-20:20:10");
      options.phase = phase;
      options.refine = Refine::off;
      Plan plan(options);
      for (const auto& signal : signals) {
        Samples planes(2 * window);
        for (std::size_t n = 0; n < window; ++n)
          std::tie(planes[n], planes[window + n]) = std::pair(signal[n].real(), signal[n].imag());
        EXPECT_EQ(plan.fit_windows(signal).atoms.at(0).index, best_atom(plan.dictionary(), planes)) << centres;
      }
    }
  }
}

TEST_P(EveryBackend, SearchesTheAutomaticDictionaryAsBlasDoes) {
  const Samples real = with_noise(random_signal(12, 2, window), 0.5, 9);
  const std::span complex(reinterpret_cast<const std::complex<double>*>(real.data()), real.size() / 2);
  for (int variant = 0; variant < 4; ++variant) {
    Options options = plain(window, 1);
    options.refine = Refine::off;
    options.complex = variant == 1;
    if (variant == 2) options.effort = Effort::fast;
    if (variant == 3) std::tie(options.frequency, options.chirp) = std::pair(Range{20, 90}, Range{-5, 60});
    const SignalView signal = options.complex ? SignalView(complex) : SignalView(real);
    const Result result = transform(signal, options);
    options.backend = GetParam() == "blas" ? "cpu" : "blas";
    const Result expected = transform(signal, options);
    ASSERT_EQ(result.atoms.size(), expected.atoms.size());
    for (std::size_t i = 0; i < result.atoms.size(); ++i) expect_same_shape(result.atoms[i], expected.atoms[i], 1e-5);
  }
}

TEST_P(EveryBackend, RecoversAChirplet) {
  const Chirplet truth{0.231, 43.7, 0.052, 120, 3, 2.1};
  const Samples signal = render({truth}, window);
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    Options options = plain(window, 1);
    options.precision = precision;
    const Result result = transform(signal, options);
    const Atom& atom = result.atoms.at(0);
    EXPECT_NEAR(atom.time, truth.time, 1e-4);
    EXPECT_NEAR(atom.frequency, truth.frequency, 0.02);
    EXPECT_NEAR(atom.width, truth.width, 1e-4);
    EXPECT_NEAR(atom.chirp, truth.chirp, 0.2);
    EXPECT_NEAR(atom.amplitude, truth.amplitude, 3e-3);
    EXPECT_NEAR(atom.phase, truth.phase, 0.03);
    EXPECT_NEAR(atom.energy / energy(signal), 1, 1e-3);
    EXPECT_GE(snr(signal, rebuild(result.atoms, window)), 60);
  }
}

TEST_P(EveryBackend, TellsNegativeFrequenciesFromPositive) {
  const auto signal = complex_signal({{0.2, -41, 0.06, 90, 2, 1}, {0.3, 41, 0.04, -50, 1, -2}});
  for (const Effort effort : {Effort::standard, Effort::thorough}) {
    Options options = plain(window, 2);
    options.complex = true;
    options.effort = effort;
    const Result result = transform(signal, options);
    ASSERT_EQ(result.atoms.size(), 2U);
    EXPECT_NEAR(result.atoms[0].frequency, -41, 0.05);
    EXPECT_NEAR(result.atoms[0].chirp, 90, 0.5);
    EXPECT_NEAR(result.atoms[1].frequency, 41, 0.05);
    EXPECT_NEAR(result.atoms[1].amplitude, 1, 0.01);
    EXPECT_LT(energy(result.residual), 1e-5 * result.windows[0].signal_energy);
  }
}

TEST_P(EveryBackend, SummaryMatchesTheAtomsAndTheResidualNeverGrows) {
  const Samples signal = with_noise(random_signal(4, 3, window), 0.2, 4);
  Samples previous(4, 0.0);
  for (int order = 1; order <= 6; ++order) {
    Options options = plain(window, order);
    options.refine = Refine::single;
    options.effort = Effort::fast;
    const Result result = transform(signal, options);
    const Samples snrs = window_snrs(signal, rebuild(result.atoms, signal.size()), window);
    for (std::size_t w = 0; w < snrs.size(); ++w) {
      EXPECT_NEAR(result.windows[w].snr(), snrs[w], 1e-3);
      EXPECT_GT(snrs[w], previous[w]);
    }
    previous = snrs;
  }
}

TEST_P(EveryBackend, ScalingScalesOnlyTheAmplitudes) {
  Samples signal = random_signal(3, 5, window);
  Plan plan(plain(window, 3));
  const Result before = plan.fit_windows(signal);
  for (double& value : signal) value *= 1e-21;
  const Result after = plan.fit_windows(signal);
  ASSERT_EQ(after.atoms.size(), before.atoms.size());
  for (std::size_t i = 0; i < before.atoms.size(); ++i) {
    expect_same_shape(after.atoms[i], before.atoms[i], 1e-3);
    EXPECT_NEAR(after.atoms[i].amplitude / before.atoms[i].amplitude, 1e-21, 1e-24);
  }
}

TEST_P(EveryBackend, ShiftingShiftsOnlyTheTimes) {
  Plan plan(plain(window, 1));
  const Samples signal = render({{0.15, 60, 0.02, 300, 1, 1}, {0.17, 50, 0.01, 0, 0.3}}, window);
  const Atom before = plan.fit_windows(signal).atoms.at(0);
  for (const int shift : {1, 7, 30, 53}) {
    Samples shifted = signal;
    std::rotate(shifted.begin(), shifted.end() - shift, shifted.end());
    Atom after = plan.fit_windows(shifted).atoms.at(0);
    after.time -= shift / 256.0;
    expect_same_shape(after, before, 5e-3);
  }
}

TEST_P(EveryBackend, BatchAndThreadsDoNotChangeTheResult) {
  const Samples signal = with_noise(random_signal(9, 6, window), 0.1, 7);
  Options options = plain(window, 5);
  const Result expected = transform(signal, options);
  for (const auto& [batch, threads] : {std::pair{1, 1}, {2, 3}, {7, 2}}) {
    options.batch = batch;
    options.threads = threads;
    const Result result = transform(signal, options);
    ASSERT_EQ(result.atoms.size(), expected.atoms.size());
    EXPECT_EQ(result.residual, expected.residual) << "batch " << batch;
  }
}

TEST_P(EveryBackend, ObeysLimits) {
  Options options = plain(window, 6);
  options.frequency = {30, 70};
  options.width = {0.02, 0.05};
  options.chirp = {10, 25};
  const Samples signal = random_signal(4, 8, window);
  for (const Effort effort : {Effort::fast, Effort::thorough}) {
    options.effort = effort;
    const Result result = transform(signal, options);
    EXPECT_EQ(result.atoms.size(), 24U);
    // The summary comes from the fit and the residual from the reported atoms, so these agree only if the fit obeyed.
    EXPECT_NEAR(result.snr(), 10 * std::log10(energy(signal) / energy(result.residual)), 1e-3);
    for (const Atom& atom : result.atoms) {
      EXPECT_TRUE(options.frequency->contains(atom.frequency) && options.width->contains(atom.width) &&
                  options.chirp->contains(atom.chirp));
    }
  }
}

TEST_P(EveryBackend, SaysWhyEachWindowStopped) {
  Samples signal = random_signal(1, 9, window);
  append(signal, Samples(window, 60000));
  append(signal, with_noise(Samples(window), 1, 10));
  append(signal, {1, 2, 4});
  Options options = plain(window, 4);
  options.snr = 12;
  options.detrend = Detrend::linear;
  const Result result = transform(signal, options);
  ASSERT_EQ(result.windows.size(), 4U);
  EXPECT_EQ(result.windows[0].stop, StopReason::snr);
  EXPECT_GE(result.windows[0].snr(), 12);
  EXPECT_EQ(result.windows[1].stop, StopReason::silent);
  EXPECT_EQ(result.windows[1].atoms, 0U);
  EXPECT_EQ(result.windows[1].trend.offset, 60000.0);
  EXPECT_EQ(result.windows[2].stop, StopReason::order);
  EXPECT_DOUBLE_EQ(result.windows[3].end * 256, 3 * window + 3);
  EXPECT_NEAR(result.windows[3].trend.slope.real(), 1.5 * 256, 1e-9);
}

TEST_P(EveryBackend, RefusesSamplesThatAreNotFiniteAndThenWorksAgain) {
  Samples signal = random_signal(5, 1, window);
  Options options = plain(window, 2);
  options.batch = 1;
  Plan plan(options);
  signal[200] = std::nan("");
  EXPECT_THROW(plan.fit_windows(signal), Error);
  signal[200] = 0;
  EXPECT_EQ(plan.fit_windows(signal).atoms.size(), 10U);
  EXPECT_TRUE(plan.fit_windows(Samples{}).windows.empty());
}

INSTANTIATE_TEST_SUITE_P(All, EveryBackend, testing::ValuesIn(every_backend()), test_name);

}  // namespace
}  // namespace act::test
