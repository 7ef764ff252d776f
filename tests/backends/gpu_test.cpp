// What only the cuda back end does.
#include "tests/support/backend_test.hpp"

namespace act::test {
namespace {

using Gpu = BackendTest;

/// A complex window's parts take turns, while a row has them one after the other.
double score_of(const Dictionary& dictionary, std::size_t atom, std::span<const double> window) {
  Samples rows(dictionary.rows_per_atom() * window.size());
  dictionary.render(atom, rows);
  const std::size_t planes = window.size() / dictionary.window();
  double score = 0;
  for (std::size_t first = 0; first < rows.size(); first += window.size()) {
    double sum = 0;
    for (std::size_t i = 0; i < window.size(); ++i)
      sum += window[i] * rows[first + i % planes * dictionary.window() + i / planes];
    score += sum * sum;
  }
  return score;
}

TEST_P(Gpu, SeveralDevicesAndLargeBatchesGiveTheSameAtoms) {
  const Samples signal = random_signal(150, 1, 128);
  Options options = plain(128, 3);
  const Result expected = transform(signal, options);
  options.devices = {0, 0};
  options.batch = 7;
  EXPECT_EQ(transform(signal, options).residual, expected.residual);
  options.devices = {999};
  EXPECT_THROW(Plan{options}, Error);
}

TEST_P(Gpu, ReplayedWorkFollowsItsNewInput) {
  const Samples signal = random_signal(6, 2, 128);
  Plan plan(plain(128, 20));
  const Result whole = plan.fit_windows(signal);
  for (std::size_t w = 0; w < 6; ++w) {
    const Result one = plan.fit_windows(std::span(signal).subspan(w * 128, 128));
    EXPECT_EQ(one.windows[0].residual_energy, whole.windows[w].residual_energy);
  }
}

TEST_P(Gpu, ABatchShrinksToTheMemory) {
  Options options = plain(max_window, 1);
  options.batch = 1'000'000;
  EXPECT_LT(Plan(options).options().batch, 10'000U);
}

TEST_P(Gpu, AGridSearchWithTooManyFinalistsIsStillExact) {
  Options options = plain(128, 1);
  options.refine = Refine::off;
  options.grid = Grid::parse("tc=60:68:1,fc=39.9:40.1:0.002,logdt=-2.1:-1.9:0.02,c=-0.5:0.5:0.1");
  const Samples signal = render({{0.25, 40, 0.135, 0}}, 128);
  const double found = transform(signal, options).snr();
  options.backend = "cpu";
  EXPECT_GE(found, std::min(transform(signal, options).snr() - 1, 45.0));
}

TEST_P(Gpu, SearchesEveryKindOfGridAsTheCpuDoes) {
  // Noise has many near ties. Enough windows share their widths' loads, and few do not.
  Samples values = with_noise(Samples(std::size_t{700} * 200), 1, 4);
  std::fill_n(values.begin() + 400, 400, 0);
  const std::span complex(reinterpret_cast<const std::complex<double>*>(values.data()), values.size() / 2);
  for (const std::string centres : {"0:200:8", "0.5:199:8", "0:200:12.5", "3:190:16.3", "77"}) {
    for (int variant = 0; variant < 4; ++variant) {
      Options options = plain(200, 1);
      options.grid = Grid::parse("tc=" + centres + ",fc=0:128:8,logdt=-5.5:-1:0.5,c=-30:50:10");
      options.refine = Refine::off;
      options.complex = variant % 2 == 1;
      options.phase = variant < 2 ? Phase::free : Phase::zero;
      const std::size_t planes = options.complex ? 2 : 1;
      const SignalView signal = options.complex ? SignalView(complex) : SignalView(values);
      Plan plan(options);
      options.backend = "cpu";
      const Result expected = transform(signal, options);
      for (const std::size_t windows : {std::size_t{1}, std::size_t{7}, expected.windows.size()}) {
        const Result result = plan.fit_windows(signal.part(0, windows * 200));
        ASSERT_EQ(result.atoms.size(), result.windows.size() - (windows > 1 ? 2 / planes : 0));
        for (std::size_t i = 0; i < result.atoms.size(); ++i) {
          const Atom& atom = result.atoms[i];
          if (atom.index == expected.atoms[i].index) continue;
          const auto window = std::span(values).subspan(atom.window * 200 * planes, 200 * planes);
          // At the band's ends a sine or cosine all but vanishes, and its norm has few digits left.
          const bool at_an_end = std::min(std::abs(std::remainder(atom.frequency, options.rate / 2)),
                                          std::abs(std::remainder(expected.atoms[i].frequency, options.rate / 2))) < 1;
          ASSERT_NEAR(score_of(plan.dictionary(), atom.index, window) /
                          score_of(plan.dictionary(), expected.atoms[i].index, window),
                      1, at_an_end && !options.complex ? 1e-3 : 1e-5)
              << centres << ", variant " << variant << ", window " << atom.window << " of " << windows;
        }
      }
    }
  }
}

TEST_P(Gpu, SearchesLongWindowsAsTheCpuDoes) {
  const Samples signal = with_noise(render({{9, 31.1, 5, 0.02, 0.2}, {29, 80, 2, -0.3, 0.3}}, 10000), 0.3, 1);
  Options options = plain(5000, 1);
  options.refine = Refine::off;
  const Result result = transform(signal, options);
  options.backend = "cpu";
  const Result expected = transform(signal, options);
  for (std::size_t i = 0; i < 2; ++i) {
    EXPECT_GT(expected.atoms.at(i).width, 1);
    EXPECT_NEAR(result.atoms.at(i).frequency, expected.atoms.at(i).frequency, 1e-4);
    EXPECT_NEAR(result.atoms.at(i).energy / expected.atoms.at(i).energy, 1, 1e-3);
  }
}

INSTANTIATE_TEST_SUITE_P(Only, Gpu, testing::Values("cuda"), test_name);

}  // namespace
}  // namespace act::test
