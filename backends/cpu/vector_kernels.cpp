#include "backends/cpu/vector_kernels.hpp"

#include "backends/cpu/cut_shape.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/vector_kernels.cpp"
#include <hwy/foreach_target.h>
// Highway requires that its other headers follow that one.
#include "backends/cpu/shape_vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace act::detail::HWY_NAMESPACE {

template <class Real>
HWY_INLINE Real total(Vector<Real> vector) {
  return hn::GetLane(hn::SumOfLanes(Tag<Real>(), vector));
}

/// The sums of a product times 1, v and v^2. Where v rises by even steps they follow from sums of sums, which need no
/// multiplication. Those lose digits as they grow, so they are taken in short runs.
template <class Real, bool stepped>
struct Moments {
  Vector<Real> sums[3], run[3];

  HWY_INLINE void add(Vector<Real> a, Vector<Real> b, Vector<Real> v) {
    auto& to = stepped ? run : sums;
    to[2] = stepped ? to[2] + to[1] : hn::MulAdd(a * b, v * v, to[2]);
    to[1] = stepped ? to[1] + to[0] : hn::MulAdd(a * b, v, to[1]);
    to[0] = hn::MulAdd(a, b, to[0]);
  }

  /// `v` is the last that was added.
  HWY_INLINE void end_run(Vector<Real> v, Real step) {
    const auto back = hn::Set(Tag<Real>(), -step);
    const auto once = hn::MulAdd(v, run[0], back * run[1]);
    sums[0] = sums[0] + run[0];
    sums[1] = sums[1] + once;
    sums[2] = sums[2] + hn::MulAdd(v, hn::MulAdd(back, run[1], once), back * back * (run[2] + run[2] + run[1]));
    run[0] = run[1] = run[2] = hn::Zero(Tag<Real>());
  }

  HWY_INLINE void store(Complex<Real> (&out)[3], Real Complex<Real>::*part) const {
    HWY_UNROLL(3)
    for (int k = 0; k < 3; ++k) out[k].*part = total<Real>(sums[k]);
  }
};

template <class Real, bool complex, bool whole, bool stepped>
HWY_INLINE Sums<Real> add_up(const Residual<Real>& residual, const Shape<Real>& shape, Support range) {
  const Tag<Real> d;
  const auto one = hn::Set(d, 1);
  const auto zero = hn::Zero(d);
  Moments<Real, stepped> signal_re{{zero, zero, zero}, {zero, zero, zero}};
  auto signal_im = signal_re, mirror_re = signal_re, mirror_im = signal_re;
  Vector<Real> envelope[5] = {zero, zero, zero, zero, zero};
  const auto visit = [&](int n, Vector<Real> v, Vector<Real> re, Vector<Real> im) HWY_ATTR
      __attribute__((always_inline)) {
    const auto x = hn::LoadU(d, residual.re + n);
    if constexpr (complex) {
      const auto y = hn::LoadU(d, residual.im + n);
      signal_re.add(hn::MulAdd(im, y, re * x), one, v);
      signal_im.add(hn::NegMulAdd(re, y, im * x), one, v);
    } else {
      signal_re.add(re, x, v);
      signal_im.add(im, x, v);
    }
    if constexpr (whole) return;
    if constexpr (!complex) {
      mirror_re.add(re + im, re - im, v);
      mirror_im.add(re + re, im, v);
    }
    const auto power = hn::MulAdd(im, im, re * re);
    const auto v2 = v * v;
    envelope[0] = envelope[0] + power;
    envelope[1] = hn::MulAdd(power, v, envelope[1]);
    envelope[2] = envelope[2] + power * v2;
    envelope[3] = hn::MulAdd(power * v2, v, envelope[3]);
    envelope[4] = hn::MulAdd(power * v2, v2, envelope[4]);
  };
  const auto end_run = [&](Vector<Real> v, Real step) HWY_ATTR __attribute__((always_inline)) {
    signal_re.end_run(v, step);
    signal_im.end_run(v, step);
    mirror_re.end_run(v, step);
    mirror_im.end_run(v, step);
  };
  if constexpr (stepped) {
    each_in_runs<whole>(shape, range, visit, Unscaled(), end_run);
  } else {
    each_sampled(shape, range, visit);
  }
  Sums<Real> out{};
  signal_re.store(out.signal, &Complex<Real>::re);
  signal_im.store(out.signal, &Complex<Real>::im);
  if constexpr (whole) return out;
  if constexpr (!complex) {
    mirror_re.store(out.mirror, &Complex<Real>::re);
    mirror_im.store(out.mirror, &Complex<Real>::im);
  }
  for (int k = 0; k < 5; ++k) out.envelope[k] = total<Real>(envelope[k]);
  return out;
}

template <class Real, bool whole, bool stepped>
HWY_NOINLINE Sums<Real> sums_of(const Residual<Real>& residual, const Shape<Real>& shape, Support range) {
  return residual.im == nullptr ? add_up<Real, false, whole, stepped>(residual, shape, range)
                                : add_up<Real, true, whole, stepped>(residual, shape, range);
}

template <class Real>
Sums<Real> sums(const Residual<Real>& residual, const Shape<Real>& shape, Real widths) {
  const Support range = support(shape, residual.length, widths);
  const bool stepped = is_stepped(shape, range);
  const WholeShape<Real> whole(shape, residual);
  // A cut shape's closed forms are only as good as a rough sum, and slower than a short one.
  const bool may_be_cut = widths <= tuning::rough_reach<Real> && range.last - range.first > 400;
  Sums<Real> out{};
  if (!whole.holds() && !(may_be_cut && sum_cut_shape(shape, residual, out)))
    return (stepped ? sums_of<Real, false, true> : sums_of<Real, false, false>)(residual, shape, range);
  const Sums<Real> summed = (stepped ? sums_of<Real, true, true> : sums_of<Real, true, false>)(residual, shape, range);
  std::ranges::copy(summed.signal, out.signal);
  if (whole.holds()) whole.complete(out);
  return out;
}

template <class Real>
Complex<Real> correlate(const Residual<Real>& residual, const Shape<Real>& shape, Support range) {
  const Tag<Real> d;
  auto total_re = hn::Zero(d), total_im = total_re;
  each_vector<true>(shape, range, [&](int n, Vector<Real>, Vector<Real> re, Vector<Real> im) HWY_ATTR {
    const auto x = hn::LoadU(d, residual.re + n);
    total_re = hn::MulAdd(re, x, total_re);
    total_im = hn::MulAdd(im, x, total_im);
    if (residual.im == nullptr) return;
    const auto y = hn::LoadU(d, residual.im + n);
    total_re = hn::MulAdd(im, y, total_re);
    total_im = hn::NegMulAdd(re, y, total_im);
  });
  return {total<Real>(total_re), total<Real>(total_im)};
}

/// The real part of factor * (re + i im).
template <class Real>
HWY_INLINE Vector<Real> real_part(Complex<Real> factor, Vector<Real> re, Vector<Real> im) {
  return hn::NegMulAdd(hn::Set(Tag<Real>(), factor.im), im, hn::Set(Tag<Real>(), factor.re) * re);
}

template <class Real>
void add(const Residual<Real>& residual, const Shape<Real>& shape, Complex<Real> amplitude) {
  const Tag<Real> d;
  const auto add_to = [=, range = support(shape, residual.length)](Real* plane, Complex<Real> factor) HWY_ATTR {
    each_vector<true>(
        shape, range,
        [=](int n, Vector<Real>, Vector<Real> re, Vector<Real>)
            HWY_ATTR { hn::StoreU(hn::LoadU(d, plane + n) + re, d, plane + n); },
        [=](const ComplexVector<Real>& g) HWY_ATTR {
          return g.times({hn::Set(d, factor.re), hn::Set(d, factor.im)});
        });
  };
  add_to(residual.re, amplitude);
  if (residual.im != nullptr) add_to(residual.im, amplitude * Complex<Real>{0, -1});
}

/// Reads up to a vector past the end, where planes have room.
template <class Real>
Real dot(const Real* a, const Real* b, int count) {
  const Tag<Real> d;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  // Apart, so that no addition waits for the last.
  Vector<Real> totals[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  int n = 0;
  while (n + 4 * lanes <= count) {
    HWY_UNROLL(4)
    for (auto& sum : totals) {
      sum = hn::MulAdd(hn::LoadU(d, a + n), hn::LoadU(d, b + n), sum);
      n += lanes;
    }
  }
  for (; n < count; n += lanes) {
    totals[0] = totals[0] + hn::IfThenElseZero(hn::FirstN(d, count - n), hn::LoadU(d, a + n) * hn::LoadU(d, b + n));
  }
  return total<Real>((totals[0] + totals[1]) + (totals[2] + totals[3]));
}

/// Reads as far as `dot` does.
template <class Real>
Real peak(const Real* samples, int count) {
  const Tag<Real> d;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  auto most = hn::Zero(d);
  for (int n = 0; n < count; n += lanes)
    most = hn::Max(most,
                   hn::IfThenElseZero(hn::FirstN(d, std::min(count - n, lanes)), hn::Abs(hn::LoadU(d, samples + n))));
  return hn::GetLane(hn::MaxOfLanes(d, most));
}

template <class Real>
void derivatives(const Component<Real>& atom, const PlanePart<Real>& tile, Real* jacobian) {
  const Tag<Real> d;
  const Complex<Real> quarter_turn{0, 1};
  const Complex<Real> plane = tile.plane, amplitude = tile.plane * atom.amplitude;
  each_vector(atom.shape, {tile.first, tile.first + tile.count},
              [=, first = tile.first](int n, Vector<Real> v, Vector<Real> re, Vector<Real> im) HWY_ATTR {
                const auto in_phase = real_part(amplitude, re, im) * v;
                const auto turned = real_part(amplitude * quarter_turn, re, im) * v;
                Real* out = jacobian + (n - first);
                hn::StoreU(real_part(plane, re, im), d, out);
                hn::StoreU(real_part(plane * quarter_turn, re, im), d, out + jacobian_samples);
                hn::StoreU(in_phase, d, out + 2 * jacobian_samples);
                hn::StoreU(turned, d, out + 3 * jacobian_samples);
                hn::StoreU(in_phase * v, d, out + 4 * jacobian_samples);
                hn::StoreU(turned * v, d, out + 5 * jacobian_samples);
              });
}

template <int columns, class Real>
HWY_INLINE void add_products(const Real* rows, const Real* others, Support range, Real* out) {
  const Tag<Real> d;
  Vector<Real> totals[columns][parameters_per_atom];
  HWY_UNROLL(18)
  for (int k = 0; k < columns * parameters_per_atom; ++k) totals[k % columns][k / columns] = hn::Zero(d);
  for (int n = range.first; n < range.last; n += static_cast<int>(hn::Lanes(d))) {
    HWY_UNROLL(18)
    for (int k = 0; k < columns * parameters_per_atom; ++k) {
      auto& sum = totals[k % columns][k / columns];
      sum = hn::MulAdd(hn::LoadU(d, rows + k / columns * jacobian_samples + n),
                       hn::LoadU(d, others + k % columns * jacobian_samples + n), sum);
    }
  }
  HWY_UNROLL(18)
  for (int k = 0; k < columns * parameters_per_atom; ++k) {
    out[k / columns * system_stride + k % columns] += total<Real>(totals[k % columns][k / columns]);
  }
}

/// In the last vector, one side's rows are zero past the range.
template <class Real>
void products(const Real* rows, const Real* others, int columns, Support range, Real* out) {
  if (columns == 1) return add_products<1>(rows, others, range, out);
  // As many totals as leave registers for the terms.
  constexpr int together = HWY_ARCH_X86 && HWY_TARGET >= HWY_AVX2 ? 2 : 3;
  for (int first = 0; first < columns; first += together) {
    add_products<together>(rows, others + first * jacobian_samples, range, out + first);
  }
}

/// Whole vectors also reach below the diagonal, where nothing is read.
template <class Real>
void eliminate(Real* system, int n, int pivot) {
  const Tag<Real> d;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  const Real* pivot_row = system + pivot * system_stride;
  const Real inverse = 1 / pivot_row[pivot];
  for (int i = pivot + 1; i < n; ++i) {
    if (pivot_row[i] == 0) continue;
    const auto factor = hn::Set(d, pivot_row[i] * inverse);
    Real* row = system + i * system_stride;
    for (int k = i / lanes * lanes; k <= n; k += lanes) {
      hn::StoreU(hn::NegMulAdd(factor, hn::LoadU(d, pivot_row + k), hn::LoadU(d, row + k)), d, row + k);
    }
  }
}

/// Calls use(plane, k, sum of x g v^k).
template <int powers, class Real, class Use>
HWY_INLINE void each_projection(const Bundle<Real>& bundle, const Shape<Real>& shape, Support range, Use use) {
  const Tag<Real> d;
  Vector<Real> totals[powers * bundle_size][2];
  HWY_UNROLL(12)
  for (auto& pair : totals) pair[0] = pair[1] = hn::Zero(d);
  each_vector(
      shape,
      range, [&](int n, Vector<Real> v, Vector<Real> re, Vector<Real> im) HWY_ATTR __attribute__((always_inline)) {
        HWY_UNROLL(3)
        for (int k = 0; k < powers; ++k) {
          HWY_UNROLL(4)
          for (int p = 0; p < bundle_size; ++p) {
            const auto x = hn::LoadU(d, bundle.planes[p] + n);
            totals[p * powers + k][0] = hn::MulAdd(re, x, totals[p * powers + k][0]);
            totals[p * powers + k][1] = hn::MulAdd(im, x, totals[p * powers + k][1]);
          }
          re = re * v;
          im = im * v;
        }
      });
  HWY_UNROLL(12)
  for (int i = 0; i < powers * bundle_size; ++i)
    use(i / powers, i % powers, Complex<Real>{total<Real>(totals[i][0]), total<Real>(totals[i][1])});
}

template <class Real>
void correlate_all(const Bundle<Real>& bundle, const Shape<Real>& shape, Support range,
                   Complex<Real> (&out)[bundle_size]) {
  each_projection<1>(bundle, shape, range, [&](int plane, int, Complex<Real> sum) { out[plane] = sum; });
}

template <class Real>
void project(const Bundle<Real>& bundle, const Shape<Real>& shape, Support range, Sums<Real>* out) {
  each_projection<3>(bundle, shape, range, [&](int plane, int k, Complex<Real> sum) {
    if (plane < bundle.count) out[plane].signal[k] = sum;
  });
}

template <class Real>
void spread(const Bundle<Real>& bundle, const Shape<Real>& shape, Support range,
            const Complex<Real> (&factors)[bundle_size]) {
  const Tag<Real> d;
  each_vector(shape, range, [&](int n, Vector<Real>, Vector<Real> re, Vector<Real> im) HWY_ATTR {
    for (int p = 0; p < bundle.count; ++p) {
      hn::StoreU(hn::LoadU(d, bundle.planes[p] + n) + real_part(factors[p], re, im), d, bundle.planes[p] + n);
    }
  });
}

template <class Real>
HostKernels<Real> kernels() {
  return {&sums<Real>,     &correlate<Real>, &add<Real>,           &dot<Real>,     &peak<Real>,   &derivatives<Real>,
          &products<Real>, &eliminate<Real>, &correlate_all<Real>, &project<Real>, &spread<Real>, nullptr};
}

void fill_kernels(HostKernels<float>* singles, HostKernels<double>* doubles, const char** name) {
  *singles = kernels<float>();
#if HWY_HAVE_FLOAT64
  *doubles = kernels<double>();
#else
  *doubles = plain_kernels<double>();
#endif
  *name = HWY_TARGET == HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET);
}

}  // namespace act::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace act::detail {
namespace {

HWY_EXPORT(fill_kernels);

struct Chosen {
  HostKernels<float> singles{};
  HostKernels<double> doubles{};
  const char* name = nullptr;

  Chosen() {
    HWY_DYNAMIC_DISPATCH(fill_kernels)(&singles, &doubles, &name);
    singles.climb = &climb<float, HostTeam<float>>;
    doubles.climb = &climb<double, HostTeam<double>>;
  }
};

}  // namespace

template <>
HostKernels<float> vector_kernels<float>() {
  return Chosen().singles;
}

template <>
HostKernels<double> vector_kernels<double>() {
  return Chosen().doubles;
}

const char* vector_instruction_set() { return Chosen().name; }

}  // namespace act::detail
#endif
