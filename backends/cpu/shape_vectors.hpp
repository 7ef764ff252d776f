// A shape's samples, a vector at a time. Highway includes this once for each instruction set, and the guard follows.
#if defined(ACT_SHAPE_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef ACT_SHAPE_VECTORS
#undef ACT_SHAPE_VECTORS
#else
#define ACT_SHAPE_VECTORS
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <utility>

#include "core/fit/model.hpp"

HWY_BEFORE_NAMESPACE();
namespace act::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
using Tag = hn::CappedTag<Real, 16>;
template <class Real>
using Vector = hn::Vec<Tag<Real>>;

/// The Taylor series of cos(pi x) from `power` 0, or of sin(pi x) / x from `power` 1, in x^2.
template <class Real, int power>
HWY_INLINE Vector<Real> series(Vector<Real> x2) {
  constexpr int last = sizeof(Real) == 4 ? 11 : 21;
  constexpr double coefficient = [] {
    double value = power / 2 % 2 == 0 ? 1 : -1;
    for (int k = 1; k <= power; ++k) value *= pi<double> / k;
    return value;
  }();
  const auto term = hn::Set(Tag<Real>(), static_cast<Real>(coefficient));
  if constexpr (power >= last) {
    return term;
  } else {
    return hn::MulAdd(series<Real, power + 2>(x2), x2, term);
  }
}

/// size * exp(i pi half_turns)
template <class Real>
HWY_INLINE void polar(Vector<Real> size, Vector<Real> half_turns, Vector<Real>& re, Vector<Real>& im) {
  // Whole half turns only flip the sign; the rest is within a quarter turn of zero.
  const auto whole = hn::Round(half_turns);
  const auto rest = half_turns - whole;
  const auto pairs = whole * hn::Set(Tag<Real>(), Real(0.5));
  const auto signed_size = hn::IfThenElse(hn::Round(pairs) == pairs, size, hn::Neg(size));
  re = signed_size * series<Real, 0>(rest * rest);
  im = signed_size * rest * series<Real, 1>(rest * rest);
}

/// One vector of a shape's samples from `n` on, zero from `last` on.
template <class Real>
HWY_INLINE void sample(const Shape<Real>& shape, Real per_width, int n, int last, Vector<Real>& v, Vector<Real>& re,
                       Vector<Real>& im) {
  const Tag<Real> d;
  const auto position = hn::Iota(d, 0) + hn::Set(d, static_cast<Real>(n));
  const auto u = position - hn::Set(d, shape.time);
  v = u * hn::Set(d, per_width);
  const auto exponent = v * v * hn::Set(d, Real(-0.5));
  const auto floor = hn::Set(d, Real(-0.5) * square(reach<Real>));
  const auto inside =
      hn::And(hn::Lt(position, hn::Set(d, static_cast<Real>(last))), hn::Ge(exponent, floor * hn::Set(d, Real(1.01))));
  const auto envelope = hn::IfThenElseZero(inside, hn::Exp(d, hn::Max(exponent, floor)));
  polar<Real>(envelope, u * hn::MulAdd(u, hn::Set(d, shape.chirp), hn::Set(d, 2 * shape.frequency)), re, im);
}

/// exp(-x) - 1 for x >= 0. The library's function takes as long as a short atom's samples.
template <class Real>
HWY_INLINE Real less_than_one(Real x) {
  if (sizeof(Real) == 8) return std::expm1(-x);
  if (x > Real(0.3)) return std::exp(-x) - 1;
  const Real x2 = x * x;
  return x2 * (Real(1. / 2) - x * Real(1. / 6) + x2 * (Real(1. / 24) - x * Real(1. / 120) + x2 * Real(1. / 720))) - x;
}

template <class Real>
struct ComplexVector {
  Vector<Real> re, im;

  [[nodiscard]] HWY_INLINE ComplexVector plus(const ComplexVector& other) const {
    return {re + other.re, im + other.im};
  }
  [[nodiscard]] HWY_INLINE ComplexVector times(const ComplexVector& other) const {
    return {hn::NegMulAdd(im, other.im, re * other.re), hn::MulAdd(im, other.re, re * other.im)};
  }
  /// Times 1 + change. A factor close to 1 is kept as its difference from that, which loses no digits.
  [[nodiscard]] HWY_INLINE ComplexVector changed(Complex<Real> change) const {
    const auto by_re = hn::Set(Tag<Real>(), change.re), by_im = hn::Set(Tag<Real>(), change.im);
    return {hn::NegMulAdd(im, by_im, hn::MulAdd(re, by_re, re)), hn::MulAdd(re, by_im, hn::MulAdd(im, by_re, im))};
  }
};

/// What a walk over a shape's samples does unless told otherwise.
struct Unscaled {
  template <class Real>
  HWY_INLINE ComplexVector<Real> operator()(const ComplexVector<Real>& samples) const {
    return samples;
  }
};
struct NoRuns {
  template <class Real>
  HWY_INLINE void operator()(Vector<Real> /*v*/, Real /*step*/) const {}
};

/// The v of the vector that begins at sample `n`.
template <class Real>
HWY_INLINE Vector<Real> v_at(const Shape<Real>& shape, Real per_width, int n) {
  const Tag<Real> d;
  return (hn::Iota(d, 0) + hn::Set(d, static_cast<Real>(n) - shape.time)) * hn::Set(d, per_width);
}

/// Whether a shape is long enough for each_stepped.
template <class Real>
HWY_INLINE bool is_stepped(const Shape<Real>& shape, Support range) {
  const auto lanes = static_cast<int>(hn::Lanes(Tag<Real>()));
  return range.last - range.first > 4 * lanes && 2 * shape.width >= static_cast<Real>(lanes);
}

template <class Real, class Visit, class Scale = Unscaled>
HWY_INLINE void each_sampled(const Shape<Real>& shape, Support range, Visit visit, Scale scale = {}) {
  const Real per_width = 1 / shape.width;
  for (int n = range.first; n < range.last; n += static_cast<int>(hn::Lanes(Tag<Real>()))) {
    Vector<Real> v;
    ComplexVector<Real> g;
    sample(shape, per_width, n, range.last, v, g.re, g.im);
    g = scale(g);
    visit(n, v, g.re, g.im);
  }
}

/// The ratio of one vector to the last changes by a fixed factor, so two products replace an exponential and a cosine.
/// Each product waits for the one before, so for a light `visit`, two `strands` of them take the vectors in turn.
template <int strands, class Real, class Visit, class Scale, class EndRun>
HWY_INLINE void each_stepped(const Shape<Real>& shape, Support range, Visit visit, Scale scale, EndRun end_run) {
  const Tag<Real> d;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  const Real per_width = 1 / shape.width;
  const auto stride = static_cast<Real>(lanes);
  const Real step = stride * per_width;
  const Real fall = less_than_one(square(step));
  const Complex<Real> half = phasor(shape.chirp * square(stride) / 2);
  const Complex<Real> change{fall - 2 * square(half.im) * (1 + fall), 2 * half.re * half.im * (1 + fall)};
  // Rounding error builds up to several parts in a million, and sooner under a large change.
  const int between_restarts = (norm(change) < Real(1e-3) ? 64 : 32) * lanes;
  const bool interleaved = strands == 2 && step < Real(0.5);
  const auto twice = [](Complex<Real> once) { return once * Complex<Real>{2 + once.re, once.im}; };
  const Complex<Real> strand_change = strands == 1 ? change : twice(twice(change));
  const auto lane = hn::Iota(d, 0);
  const auto half_turns_in = [](double turns) HWY_ATTR {
    return hn::Set(Tag<Real>(), static_cast<Real>(2 * (turns - std::rint(turns))));
  };
  for (int n = range.first; n < range.last;) {
    // An error in the ratio's phase is added up again and again, so whole turns are taken out in double precision.
    const double u = n - double{shape.time};
    const double pitch = shape.frequency + shape.chirp * u;
    auto v = v_at(shape, per_width, n);
    ComplexVector<Real> g[strands], ratio[strands];
    polar<Real>(hn::Exp(d, v * v * hn::Set(d, Real(-0.5))),
                hn::MulAdd(hn::MulAdd(lane, hn::Set(d, shape.chirp), half_turns_in(pitch)), lane,
                           half_turns_in(u * (pitch + shape.frequency) / 2)),
                g[0].re, g[0].im);
    polar<Real>(hn::Exp(d, hn::MulAdd(v, hn::Set(d, -step), hn::Set(d, -square(step) / 2))),
                hn::MulAdd(lane, half_turns_in(shape.chirp * stride),
                           half_turns_in(stride * (pitch + 0.5 * shape.chirp * stride))),
                ratio[0].re, ratio[0].im);
    g[0] = scale(g[0]);
    g[strands - 1] = g[0];
    ratio[strands - 1] = ratio[0];
    if (interleaved) {
      const ComplexVector<Real> next = ratio[0].changed(change);
      g[strands - 1] = g[0].times(ratio[0]);
      ratio[0] = ratio[0].times(next);
      ratio[strands - 1] = next.times(next.changed(change));
    }
    const int end = std::min(n + between_restarts, range.last);
    while ((strands == 1 || interleaved) && n + strands * lanes <= end) {
      HWY_UNROLL(2)
      for (int s = 0; s < strands; ++s, n += lanes, v = v + hn::Set(d, step)) {
        visit(n, v, g[s].re, g[s].im);
        g[s] = g[s].times(ratio[s]);
        ratio[s] = ratio[s].changed(strand_change);
      }
    }
    HWY_UNROLL(1)
    for (; n < end; n += lanes, v = v + hn::Set(d, step)) {
      const auto inside = hn::FirstN(d, std::min(end - n, lanes));
      visit(n, v, hn::IfThenElseZero(inside, g[0].re), hn::IfThenElseZero(inside, g[0].im));
      g[0] = interleaved ? g[strands - 1] : g[0].times(ratio[0]);
      ratio[0] = ratio[0].changed(change);
    }
    end_run(v_at(shape, per_width, n - lanes), step);
  }
}

constexpr int straight_vectors = 8;

/// Whether each_factored saves time, and is as accurate as each_stepped.
template <class Real>
HWY_INLINE bool is_factored(const Shape<Real>& shape, Support range) {
  constexpr auto lanes = static_cast<int>(hn::MaxLanes(Tag<Real>()));
  constexpr Real most_bend = Real(0.02) / (straight_vectors * lanes * lanes);
  return sizeof(Real) == 4 && lanes >= 8 && range.last - range.first > 64 * lanes &&
         square(1 / square(shape.width)) + square(two_pi<Real> * shape.chirp) < square(most_bend);
}

template <class Real>
HWY_NOINLINE void sample_into(const Shape<Real>& shape, int count, Real* re, Real* im) {
  const auto store = [=](int n, Vector<Real>, Vector<Real> g_re, Vector<Real> g_im) HWY_ATTR {
    hn::Store(g_re, Tag<Real>(), re + n);
    hn::Store(g_im, Tag<Real>(), im + n);
  };
  each_stepped<2>(shape, {0, count}, store, Unscaled(), NoRuns());
}

/// A vector of a wide shape is the value at its middle times a profile, which changes so slowly that it may move in
/// straight lines. So the shape itself is needed only once a vector.
template <class Real, class Visit, class Scale, class EndRun>
HWY_INLINE void each_factored(const Shape<Real>& shape, Support range, Visit visit, Scale scale, EndRun end_run) {
  const Tag<Real> d;
  const auto all = [d](Real value) HWY_ATTR { return hn::Set(d, value); };
  constexpr auto lanes = static_cast<int>(hn::MaxLanes(d));
  constexpr int between_restarts = 512, run = 64;
  constexpr Real middle = Real(lanes - 1) / 2;
  const Real per_width = 1 / shape.width, step = lanes * per_width;
  const auto lane = hn::Iota(d, 0) - all(middle);
  // Along one line the profile grows by exp(z) - 1, which is z (1 + z / 2 (1 + z / 3)).
  const ComplexVector<Real> z{lane * all(-straight_vectors * step * per_width),
                              lane * all(straight_vectors * lanes * two_pi<Real> * shape.chirp)};
  const auto one_plus = [&](const ComplexVector<Real>& rest, Real over) HWY_ATTR {
    return ComplexVector<Real>{hn::MulAdd(rest.re, all(1 / over), all(1)), rest.im * all(1 / over)};
  };
  const ComplexVector<Real> growth = z.times(one_plus(z.times(one_plus(z, 3)), 2));
  for (int n = range.first; n < range.last;) {
    const Real u = static_cast<Real>(n) + middle - shape.time;
    const int count = std::min((range.last - n + lanes - 1) / lanes, between_restarts);
    HWY_ALIGN Real re[between_restarts], im[between_restarts];
    sample_into<Real>({-u / lanes, shape.frequency * lanes, shape.width / lanes, shape.chirp * square(lanes)}, count,
                      re, im);
    ComplexVector<Real> corner;
    polar<Real>(hn::Exp(d, hn::MulAdd(lane, all(0.5), all(u)) * lane * all(-square(per_width))),
                hn::MulAdd(lane, all(shape.chirp), all(2 * (shape.frequency + shape.chirp * u))) * lane, corner.re,
                corner.im);
    corner = scale(corner);
    for (int j = 0; j < count;) {
      const ComplexVector<Real> rise = corner.times(growth);
      const ComplexVector<Real> slope{rise.re * all(Real(1) / straight_vectors),
                                      rise.im * all(Real(1) / straight_vectors)};
      ComplexVector<Real> profile = std::exchange(corner, corner.plus(rise));
      auto v = v_at(shape, per_width, n);
      const auto next = [&](auto masked) HWY_ATTR __attribute__((always_inline)) {
        const ComplexVector<Real> g = profile.times({all(re[j]), all(im[j])});
        visit(n, v, masked(g.re), masked(g.im));
        profile = profile.plus(slope);
        v = v + all(step);
        n += lanes;
      };
      if (n + straight_vectors * lanes <= range.last) {
        HWY_UNROLL(8)
        for (int k = 0; k < straight_vectors; ++k, ++j) next([](Vector<Real> g) HWY_ATTR { return g; });
      } else {
        HWY_UNROLL(1)
        for (; j < count; ++j)
          next([&](Vector<Real> g)
                   HWY_ATTR { return hn::IfThenElseZero(hn::FirstN(d, std::min(range.last - n, lanes)), g); });
      }
      if (j % run == 0 || j == count) end_run(v_at(shape, per_width, n - lanes), step);
    }
  }
}

/// each_vector where is_stepped. The vectors come in short runs, each ending with end_run(the last v, the step of v).
template <bool light, class Real, class Visit, class Scale, class EndRun>
HWY_INLINE void each_in_runs(const Shape<Real>& shape, Support range, Visit visit, Scale scale, EndRun end_run) {
  if (light && is_factored(shape, range)) return each_factored(shape, range, visit, scale, end_run);
  each_stepped<light ? 2 : 1>(shape, range, visit, scale, end_run);
}

/// Calls visit(n, v, re, im) with each vector of the shape's samples in the range, and zeros past its end. They have
/// been through `scale`, which is linear. A `light` visit takes less time than making them.
template <bool light = false, class Real, class Visit, class Scale = Unscaled>
HWY_INLINE void each_vector(const Shape<Real>& shape, Support range, Visit visit, Scale scale = {}) {
  is_stepped(shape, range) ? each_in_runs<light>(shape, range, visit, scale, NoRuns())
                           : each_sampled(shape, range, visit, scale);
}

}  // namespace act::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
