// Fourier transforms of 8 to 1,024 points, held in registers: eight points a thread, in Stockham's order.
#pragma once

#include "core/fit/portable.hpp"

namespace act::detail {

inline constexpr int points_per_thread = 8;
inline constexpr int fourier_threads = 128;
inline constexpr int tile_points = fourier_threads * points_per_thread;
/// One spare place in nine spreads the strided writes over the banks.
inline constexpr int exchange_size = tile_points + tile_points / 8;

using Point = Complex<float>;

__device__ __forceinline__ void butterfly(Point& a, Point& b) {
  const Point difference = a - b;
  a = a + b;
  b = difference;
}

__device__ __forceinline__ Point times_minus_i(Point a) { return {a.im, -a.re}; }

__device__ __forceinline__ void butterfly(Point& a, Point& b, Point& c, Point& d) {
  const Point even_sum = a + c, even_difference = a - c;
  const Point odd_sum = b + d, odd_difference = times_minus_i(b - d);
  a = even_sum + odd_sum;
  b = even_difference + odd_difference;
  c = even_sum - odd_sum;
  d = even_difference - odd_difference;
}

__device__ __forceinline__ void butterfly(Point (&v)[8]) {
  constexpr float root = 0.70710678F;
  butterfly(v[0], v[2], v[4], v[6]);
  butterfly(v[1], v[3], v[5], v[7]);
  const Point even[4] = {v[0], v[2], v[4], v[6]};
  const Point odd[4] = {v[1], (v[3] + times_minus_i(v[3])) * root, times_minus_i(v[5]),
                        (times_minus_i(v[7]) - v[7]) * root};
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    v[k] = even[k] + odd[k];
    v[k + 4] = even[k] - odd[k];
  }
}

/// Thread j of a transform's size / 8 holds points j + r size / 8, before and after.
template <int size>
class Fourier {
 public:
  static constexpr int threads = size / points_per_thread;

  __device__ explicit Fourier(float2* exchange) : exchange_(exchange) {}

  __device__ static int place() { return int(threadIdx.x % threads); }

  __device__ __forceinline__ void run(Point (&v)[8]) const { pass<1>(v); }

 private:
  /// Joins transforms of `done` points into ones eight times as long, or into the whole.
  template <int done>
  __device__ __forceinline__ void pass(Point (&v)[8]) const {
    constexpr int radix = size / done < 8 ? size / done : 8;
    constexpr int groups = 8 / radix;
    if constexpr (done > 1) {
#pragma unroll
      for (int group = 0; group < groups; ++group) {
        const Point step = phasor(-float(place() % done + group * threads) / float(done * radix));
        Point twiddle = step;
#pragma unroll
        for (int r = 1; r < radix; ++r, twiddle = twiddle * step)
          v[group + r * groups] = v[group + r * groups] * twiddle;
      }
    }
    if constexpr (radix == 8) butterfly(v);
#pragma unroll
    for (int group = 0; group < groups; ++group) {
      if constexpr (radix == 4) butterfly(v[group], v[group + 2], v[group + 4], v[group + 6]);
      if constexpr (radix == 2) butterfly(v[group], v[group + 4]);
    }
    if constexpr (done * radix < size) {
      const int first = int(threadIdx.x / threads) * size;
      sync();
#pragma unroll
      for (int r = 0; r < 8; ++r) at<done>(first + place() / done * done * 8 + place() % done, r) = {v[r].re, v[r].im};
      sync();
#pragma unroll
      for (int r = 0; r < 8; ++r) {
        const float2 value = at<threads>(first + place(), r);
        v[r] = {value.x, value.y};
      }
      pass<done * 8>(v);
    }
  }

  template <int stride>
  __device__ __forceinline__ float2& at(int first, int r) const {
    if constexpr (stride % 8 == 0 || stride == 1) {
      return exchange_[first + (first >> 3) + r * (stride + stride / 8)];
    } else {
      return exchange_[first + r * stride + ((first + r * stride) >> 3)];
    }
  }

  /// Each transform has a barrier of its own, so the threads of one that is not wanted may leave.
  __device__ static void sync() {
    if constexpr (threads <= 32) {
      __syncwarp();
    } else if (threadIdx.x < threads) {
      asm volatile("bar.sync 1, %0;" ::"n"(threads) : "memory");
    } else {
      asm volatile("bar.sync 2, %0;" ::"n"(threads) : "memory");
    }
  }

  float2* exchange_;
};

}  // namespace act::detail
