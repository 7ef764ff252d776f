// The fit's arithmetic against its judges: finite differences, plain loops and LBFGS++.
#include <hwy/targets.h>

#include "backends/blas/lbfgspp_climb.hpp"
#include "backends/cpu/cut_shape.hpp"
#include "backends/cpu/vector_kernels.hpp"
#include "core/fit/hermite.hpp"
#include "tests/support/signals.hpp"

namespace act::detail {
namespace {

constexpr int length = 301;
const Shape<double> shapes[] = {
    {140.3, 0.11, 25, 4e-4},
    {5.2, 0.004, 60, -1e-5},
    {290, 0.48, 1.3, 0.02},
    {100, 0.3, 4000, 0},
    // Whole, and so in closed form: near 0 Hz, near the Nyquist frequency, and far from both.
    {150.6, 0.006, 21, 3e-4},
    {147.3, -0.49, 12, -2e-3},
    {160.2, 0.23, 9, 0}};
const Bounds<double> wide_bounds{{0, -1, 0.2, -0.5}, {length, 1, 1e5, 0.5}};

template <class Real>
struct NoisyWindow {
  explicit NoisyWindow(bool complex, double deviation = 0.3) {
    for (const double value : test::with_noise(test::Samples(length), deviation, 1))
      re.push_back(static_cast<Real>(value));
    im.assign(re.rbegin(), re.rend());
    re.resize(length + residual_padding);
    im.resize(length + residual_padding);
    residual = {re.data(), complex ? im.data() : nullptr, length};
  }

  [[nodiscard]] Sums<Real> sums(const Shape<Real>& shape) const {
    return plain_kernels<Real>().sums(residual, shape, reach<Real>);
  }

  std::vector<Real> re, im;
  Residual<Real> residual{};
};

TEST(Objective, GradientMatchesFiniteDifferences) {
  for (int variant = 0; variant < 4; ++variant) {
    const Objective<double> objective{1e-3, variant / 2 == 1, variant % 2 == 1};
    const NoisyWindow<double> window(objective.complex);
    for (const Shape<double>& shape : shapes) {
      const Frame<double> frame{{0, 0, shape.width * 1.3, shape.chirp * 0.5}};
      const Sums<double> sums = window.sums(shape);
      double gradient[4];
      objective.gradient(sums, shape, objective.value(sums).amplitude, gradient);
      frame.adopt(shape, gradient);
      for (int move = 0; move < 4; ++move) {
        const auto gain_at = [&](double distance) {
          double step[4] = {};
          step[move] = distance;
          return objective.value(window.sums(frame.moved(shape, step))).gain;
        };
        EXPECT_NEAR(gradient[move], (gain_at(1e-7) - gain_at(-1e-7)) / 2e-7, 1e-5 * std::abs(gradient[move]) + 1e-6)
            << "variant " << variant << ", move " << move << ", width " << shape.width;
      }
    }
  }
}

TEST(Model, OverlapMatchesTheSum) {
  const Shape<double> a{140, 0.11, 12, 4e-4}, b{152, 0.12, 20, -9e-4};
  NoisyWindow<double> window(true, 1e-300);
  const HostKernels<double> plain = plain_kernels<double>();
  plain.add(window.residual, a, {1, 0});
  const Sums<double> sums = window.sums(b);
  EXPECT_NEAR(overlap(a, b), norm(sums.signal[0]) / sums.envelope[0] / window.sums(a).envelope[0], 1e-9);
}

TEST(Model, ProductsOfHermiteFunctionsMatchTheSums) {
  const Shape<double> a{140.3, 0.11, 14, 4e-4};
  const Shape<double> b{158.9, 0.125, 9, -1e-3};
  const auto function = [](const Shape<double>& shape, int k, int n) {
    const double v = (n - shape.time) / shape.width;
    const double factors[] = {1, root_two<double> * v, (2 * v * v - 1) / root_two<double>};
    return shape.carrier(n - shape.time) *
           (factors[k] * std::exp(-v * v / 2) / std::sqrt(std::sqrt(pi<double>) * shape.width));
  };
  const AtomProduct<double> product(a, b);
  EXPECT_NEAR(product.shared(), overlap(a, b), 1e-12);
  for (int i = 0; i < 9; ++i) {
    Complex<double> sum{};
    for (int n = 0; n < length; ++n) sum = sum + conj(function(a, i / 3, n)) * function(b, i % 3, n);
    EXPECT_LT(norm(product.hermite().rows[i / 3].at[i % 3] * product.inner() - sum), 1e-20) << i;
  }
}

TEST(Bfgs, ClimbsAsHighAsLbfgspp) {
  const HostKernels<double> plain = plain_kernels<double>();
  const HostTeam<double> team{{}, &plain};
  for (const Shape<double>& truth : {shapes[0], Shape<double>{30, 0.05, 50, 1e-4}, Shape<double>{200, 0.3, 4, -0.01}}) {
    const NoisyWindow<double> window(false, 0.1);
    plain.add(window.residual, truth, {1, 0.7});
    const double energy = energy_of(team, window.residual);
    const ClimbRequest<double> request{
        {1e-4, false, false}, wide_bounds, Frame<double>{truth}.moved(truth, {0.5, -0.5, 0.3, 0.6}), energy, 50};
    const double ours = request.objective.value(climb(team, window.residual, request).sums).gain;
    const double theirs = request.objective.value(lbfgspp_climb(team, window.residual, request).sums).gain;
    EXPECT_NEAR(ours, theirs, 1e-3 * (energy - theirs));
    EXPECT_LT(energy - ours, 1.2 * length * 0.01);
  }
}

template <class Real>
void expect_vector_kernels_match_plain_ones(bool complex) {
  const HostKernels<Real> plain = plain_kernels<Real>(), vector = vector_kernels<Real>();
  const double tolerance = 3000 * epsilon<Real>;
  for (const Shape<double>& exact : shapes) {
    const Shape<Real> shape = exact.as<Real>();
    const NoisyWindow<Real> expected(complex), found(complex);
    plain.add(expected.residual, shape, {1, -2});
    vector.add(found.residual, shape, {1, -2});
    for (std::size_t n = 0; n < found.re.size(); ++n) {
      ASSERT_NEAR(found.re[n], expected.re[n], tolerance);
      ASSERT_NEAR(found.im[n], expected.im[n], tolerance);
    }
    const Sums<Real> a = vector.sums(found.residual, shape, reach<Real>),
                     b = plain.sums(found.residual, shape, reach<Real>);
    for (int k = 0; k < 5; ++k) {
      EXPECT_NEAR(a.envelope[k], b.envelope[k], tolerance * b.envelope[0]);
      EXPECT_LE(std::sqrt(norm(a.signal[k % 3] - b.signal[k % 3]) + norm(a.mirror[k % 3] - b.mirror[k % 3])),
                tolerance * b.envelope[0]);
    }
    const Support all = support(shape, length), part{all.first + 1, all.last - 2};
    const Complex<Real> missed =
        vector.correlate(found.residual, shape, part) - plain.correlate(found.residual, shape, part);
    EXPECT_LE(std::sqrt(norm(missed)), tolerance * b.envelope[0]);
    EXPECT_EQ(vector.peak(&found.re[3], 77), plain.peak(&found.re[3], 77));
    EXPECT_NEAR(vector.dot(&found.re[3], found.im.data(), 77), plain.dot(&found.re[3], found.im.data(), 77), tolerance);
  }
}

/// Returns whether it has a cut shape's closed forms too.
bool expect_to_keep_its_digits(const Shape<float>& shape, bool complex) {
  constexpr int samples = 5000, stride = samples + residual_padding;
  SCOPED_TRACE(testing::Message() << shape.time << ' ' << shape.frequency << ' ' << shape.width << ' ' << shape.chirp);
  const HostKernels<float> vector = vector_kernels<float>();
  const HostKernels<double> plain = plain_kernels<double>();
  std::vector<float> found(std::size_t{2} * stride);
  std::vector<double> expected(found.size());
  const Residual<float> single{found.data(), complex ? &found[stride] : nullptr, samples};
  const Residual<double> exact{expected.data(), complex ? &expected[stride] : nullptr, samples};
  vector.add(single, shape, {0.6F, 0.8F});
  plain.add(exact, shape.as<double>(), {0.6, 0.8});
  EXPECT_GT(test::snr(expected, test::Samples(found.begin(), found.end())), 90);
  const Support range = support(shape, samples);
  const Sums<float> a = vector.sums(single, shape, reach<float>);
  const Sums<double> b = plain.sums(exact, shape.as<double>(), reach<float>);
  const auto apart = [](Complex<float> x, Complex<double> y) { return std::hypot(x.re - y.re, x.im - y.im); };
  EXPECT_LE(apart(vector.correlate(single, shape, range), b.signal[0]), 5e-5 * b.envelope[0]);
  Sums<float> cut{};
  const bool is_cut = range.last - range.first > 400 && sum_cut_shape(shape, single, cut);
  for (int k = 0; k < 3; ++k) {
    const double tolerance = 5e-5 * std::sqrt(b.envelope[0] * b.envelope[k + k]);
    EXPECT_LE(apart(a.signal[k], b.signal[k]), tolerance) << k;
    for (const Sums<float>& sums : {a, is_cut ? cut : a}) {
      EXPECT_LE(apart(sums.mirror[k], b.mirror[k]), tolerance) << k;
      EXPECT_NEAR(sums.envelope[k], b.envelope[k], 2 * tolerance) << k;
      EXPECT_NEAR(sums.envelope[k + 2], b.envelope[k + 2], 1e-4 * std::sqrt(b.envelope[4] * b.envelope[k + k])) << k;
    }
  }
  return is_cut;
}

/// Wide atoms have other ways to their samples than narrow ones, and closed forms where an end cuts them.
void expect_long_atoms_to_keep_their_digits() {
  int cut = 0;
  for (float width = 1.1F; width < 1e5F; width *= 1.7F) {
    const float within = std::min(width, 1000.0F);
    cut += expect_to_keep_its_digits({2100.3F, 0.17F, width, 0.04F / within}, false);
    cut += expect_to_keep_its_digits({0.4F * within, 0.31F, width, -0.3F / square(within)}, false);
    cut += expect_to_keep_its_digits({4999.2F + 0.5F * within, 0.012F, width, 0.1F / square(within)}, false);
    cut += expect_to_keep_its_digits({4999 - within, -0.001F, width, 1 / square(within + 9)}, true);
  }
  EXPECT_GE(cut, 40);
}

TEST(VectorKernels, EveryInstructionSetMatchesThePlainLoopsAndFindsTheSameAtoms) {
  const test::Samples signal = test::random_signal(2, 3);
  Options automatic;
  automatic.rate = 256;
  automatic.backend = "cpu";
  automatic.refine = Refine::off;
  automatic.order = 3;
  Options grid = automatic;
  grid.grid = Grid::parse("tc=0:511:24,fc=10:110:2,logdt=-3:-1:1,c=-10:10:5");
  const double expected[] = {transform(signal, automatic).snr(), transform(signal, grid).snr()};
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(vector_instruction_set());
    for (const bool complex : {false, true}) {
      expect_vector_kernels_match_plain_ones<float>(complex);
      expect_vector_kernels_match_plain_ones<double>(complex);
    }
    expect_long_atoms_to_keep_their_digits();
    EXPECT_NEAR(transform(signal, automatic).snr(), expected[0], 1e-3);
    EXPECT_NEAR(transform(signal, grid).snr(), expected[1], 1e-3);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace act::detail
