// What only the cuda back end does.
#include "tests/support/backend_test.hpp"

namespace act::test {
namespace {

using Gpu = BackendTest;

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
