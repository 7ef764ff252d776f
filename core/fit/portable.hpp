// Everything in this folder is compiled for both the host and the GPU. These are the pieces that make that possible.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define ACT_HD __host__ __device__ __forceinline__
#define ACT_HD_OUTLINED __host__ __device__ __noinline__
#else
#define ACT_HD inline
#define ACT_HD_OUTLINED
#endif

// Small arrays stay in a GPU's registers only when every index is a constant.
#ifdef __CUDA_ARCH__
#define ACT_UNROLL _Pragma("unroll")
#define ACT_UNROLL_BY_FOUR _Pragma("unroll 4")
#define ACT_KEEP_LOOP _Pragma("unroll 1")
#else
#define ACT_UNROLL
#define ACT_UNROLL_BY_FOUR
#define ACT_KEEP_LOOP
#endif

namespace act::detail {

template <class Real>
inline constexpr Real pi = Real(3.141592653589793238);
template <class Real>
inline constexpr Real two_pi = Real(6.283185307179586477);
template <class Real>
inline constexpr Real epsilon = sizeof(Real) == 4 ? Real(1.2e-7) : Real(2.2e-16);
/// Widths from its centre at which an envelope falls to rounding error.
template <class Real>
inline constexpr Real reach = sizeof(Real) == 4 ? Real(5.2) : Real(8);
/// Widths at which its square does. Beyond, a correlation has nothing that could steer a climb.
template <class Real>
inline constexpr Real near_reach = sizeof(Real) == 4 ? Real(4.2) : Real(6.2);

template <class T>
ACT_HD T smaller(T a, T b) {
  return b < a ? b : a;
}
template <class T>
ACT_HD T larger(T a, T b) {
  return a < b ? b : a;
}
template <class T>
ACT_HD T clamped(T value, T low, T high) {
  return smaller(larger(value, low), high);
}
template <class T>
ACT_HD T square(T value) {
  return value * value;
}

template <class Real>
struct Complex {
  Real re;
  Real im;

  ACT_HD friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  ACT_HD friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  ACT_HD friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  ACT_HD friend Complex operator*(Complex a, Real b) { return {a.re * b, a.im * b}; }
  ACT_HD friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  ACT_HD friend Complex conj(Complex a) { return {a.re, -a.im}; }
  ACT_HD friend Real norm(Complex a) { return a.re * a.re + a.im * a.im; }
};

/// exp(2 pi i turns)
template <class Real>
ACT_HD Complex<Real> phasor(Real turns) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == 4) {
    // Two additions round it sooner than the unit that the sine and cosine are also waiting for.
    const float angle = two_pi<float> * (turns - __fadd_rn(__fadd_rn(turns, 0x1.8p23F), -0x1.8p23F));
    return {__cosf(angle), __sinf(angle)};
  } else
#endif
  {
    const Real angle = two_pi<Real> * (turns - std::rint(turns));
    return {std::cos(angle), std::sin(angle)};
  }
}

template <class Real>
ACT_HD Real exponential(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == 4) {
    return __expf(x);
  } else
#endif
  {
    return std::exp(x);
  }
}

/// exp(-squared / 2)
template <class Real>
ACT_HD Real bell(Real squared) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == 4) return exp2f(-0.72134752F * squared);
#endif
  return exponential(Real(-0.5) * squared);
}

}  // namespace act::detail
