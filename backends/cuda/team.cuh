// The threads that share a window on the GPU: a team, as core/fit/sample_loops.hpp describes it.
#pragma once

#include <type_traits>

#include "backends/cuda/joint_steps.cuh"
#include "core/fit/bfgs.hpp"
#include "core/fit/layout.hpp"
#include "core/fit/sample_loops.hpp"

namespace act::detail {

inline constexpr unsigned whole_warp = 0xffffffff;
inline constexpr int warp_size = 32;

/// As many as have 128 registers each, or twice that in double precision.
template <class Real>
inline constexpr int most_team_threads = sizeof(Real) == 4 ? 512 : 256;
/// A kernel's launch bounds, for teams of `threads`, or of any size if that is 0.
template <class Real, int threads>
inline constexpr int most_threads = threads > 0 ? threads : most_team_threads<Real>;
template <class Real, int threads>
inline constexpr int teams_at_once = most_team_threads<Real> / most_threads<Real, threads>;

template <class T, class Combine>
__device__ __forceinline__ T across_warp(T value, Combine combine) {
#pragma unroll
  for (int apart = warp_size / 2; apart > 0; apart /= 2)
    value = combine(value, __shfl_xor_sync(whole_warp, value, apart));
  return value;
}

template <class T>
__device__ __forceinline__ T warp_max(T value) {
  if constexpr (std::is_same_v<T, Candidate>) {
    const unsigned high = __reduce_max_sync(whole_warp, unsigned(value >> 32));
    return Candidate(high) << 32 | __reduce_max_sync(whole_warp, unsigned(value >> 32) == high ? unsigned(value) : 0);
  } else if constexpr (std::is_same_v<T, int>) {
    return __reduce_max_sync(whole_warp, value);
  } else {
    return across_warp(value, [](T a, T b) { return larger(a, b); });
  }
}

/// A block's dynamic shared memory begins with a double for each thread, through which its warps exchange values.
__device__ __forceinline__ double* shared_exchange() {
  extern __shared__ __align__(64) double values[];
  return values;
}

template <class Real>
inline constexpr std::size_t notes_bytes = (sizeof(JointNotes<Real>) + 63) / 64 * 64;

/// Next come a joint fit's notes, and in single precision a tile of its Jacobian.
template <class Real>
__host__ __device__ std::size_t team_bytes(const FitSettings<Real>& settings, unsigned threads) {
  const std::size_t joint = notes_bytes<Real> + (sizeof(Real) == 4 ? gram_tile_bytes : 0);
  return threads * sizeof(double) + (settings.fit_all_at_once ? joint : 0);
}

template <class Value>
__device__ __forceinline__ Value from_lane(Value value, int lane) {
  unsigned words[sizeof(Value) / sizeof(unsigned)];
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (unsigned& word : words) word = __shfl_sync(whole_warp, word, lane);
  memcpy(&value, words, sizeof value);
  return value;
}

template <class Value>
union Uninitialised {
  __device__ Uninitialised() {}
  Value value;
};

/// A team of one warp may share its block with others. A larger one is the whole block, whose size may be
/// left to the launch by giving 0 `threads`.
template <class Real, int threads, int at_once = 2>
struct DeviceTeam {
  __device__ static int size() { return threads > 0 ? threads : int(blockDim.x); }
  __device__ static int warps() { return size() / warp_size; }

  using Part = DeviceTeam<Real, warp_size, at_once>;

  static constexpr bool all_round = threads == 0;
  static constexpr bool estimates_rough_sums = false;
  static constexpr int samples_at_once = at_once;

  __device__ static Part part() { return {}; }
  __device__ static int rank() { return int(threads == warp_size ? threadIdx.x % warp_size : threadIdx.x); }
  __device__ static void sync() { size() == warp_size ? __syncwarp() : __syncthreads(); }
  template <class Value>
  __device__ static void copy(Value& to, const Value& from, int count = 1) {
#pragma unroll 2
    for (unsigned word = rank(); word < count * sizeof(Value) / sizeof(unsigned); word += size())
      reinterpret_cast<unsigned*>(&to)[word] = reinterpret_cast<const unsigned*>(&from)[word];
  }
  __device__ static JointNotes<Real>& quickest(JointNotes<Real>& /*notes*/) {
    return *reinterpret_cast<JointNotes<Real>*>(shared_exchange() + joint_threads);
  }
  __device__ static int parts() { return warps(); }
  __device__ static int part_number() { return rank() / warp_size; }

  template <class T>
  __device__ static T sum(T value) {
    const auto add = [](T a, T b) { return a + b; };
    return across_warps(across_warp(value, add), add);
  }
  template <class T>
  __device__ static T max(T value) {
    return across_warps(warp_max(value), [](T a, T b) { return larger(a, b); });
  }

  __device__ __forceinline__ Sums<Real> sums(const Residual<Real>& residual, const Shape<Real>& shape,
                                             Real widths = reach<Real>) const {
    const Support range = support(shape, residual.length, widths);
    const WholeShape<Real> whole(shape, residual);
    // Over a few samples a thread, the closed forms save less than they cost.
    if (residual.length > 4 * size() && whole.holds()) {
      Sums<Real> all = residual.im == nullptr ? partial_sums<false, true>(*this, residual, shape, range)
                                              : partial_sums<true, true>(*this, residual, shape, range);
      Real values[8] = {all.signal[0].re, all.signal[0].im, all.signal[1].re,
                        all.signal[1].im, all.signal[2].re, all.signal[2].im};
      const Real totals = across_warps(fold(values), [](Real a, Real b) { return a + b; });
#pragma unroll
      for (int k = 0; k < 3; ++k) {
        all.signal[k] = {__shfl_sync(whole_warp, totals, 8 * k), __shfl_sync(whole_warp, totals, 8 * k + 4)};
      }
      whole.complete(all);
      return all;
    }

    const Sums<Real> own = residual.im == nullptr ? partial_sums<false>(*this, residual, shape, range)
                                                  : partial_sums<true>(*this, residual, shape, range);
    Real values[16];
#pragma unroll
    for (int k = 0; k < 3; ++k) {
      values[4 * k] = own.signal[k].re;
      values[4 * k + 1] = own.signal[k].im;
      values[4 * k + 2] = own.mirror[k].re;
      values[4 * k + 3] = own.mirror[k].im;
    }
#pragma unroll
    for (int k = 0; k < 4; ++k) values[12 + k] = own.envelope[k];

    // Lane 2k ends with the total of value k, and each odd lane with that of the seventeenth.
    const Real folded = fold(values);
    const Real last = across_warp(own.envelope[4], [](Real a, Real b) { return a + b; });
    const Real totals = across_warps(lane() % 2 == 0 ? folded : last, [](Real a, Real b) { return a + b; });
    const auto total = [&](int k) { return __shfl_sync(whole_warp, totals, k < 16 ? 2 * k : 1); };
    Sums<Real> all;
#pragma unroll
    for (int k = 0; k < 3; ++k) {
      all.signal[k] = {total(4 * k), total(4 * k + 1)};
      all.mirror[k] = {total(4 * k + 2), total(4 * k + 3)};
    }
#pragma unroll
    for (int k = 0; k < 5; ++k) all.envelope[k] = total(12 + k);
    return all;
  }

  __device__ __forceinline__ Sums<Real> plain_sums(const Residual<Real>& residual, const Shape<Real>& shape,
                                                   Real widths = reach<Real>) const {
    const Support range = support(shape, residual.length, widths);
    const Sums<Real> own = residual.im == nullptr ? partial_sums<false>(*this, residual, shape, range)
                                                  : partial_sums<true>(*this, residual, shape, range);
    Real values[8] = {own.signal[0].re, own.signal[0].im, own.mirror[0].re, own.mirror[0].im, own.envelope[0]};
    const Real totals = across_warps(fold(values), [](Real a, Real b) { return a + b; });
    const auto total = [&](int k) { return __shfl_sync(whole_warp, totals, 4 * k); };
    return {{{total(0), total(1)}}, {{total(2), total(3)}}, {total(4)}};
  }

  __device__ __forceinline__ Complex<Real> correlate(const Residual<Real>& residual, const Shape<Real>& shape,
                                                     Support range) const {
    const Complex<Real> own = partial_correlation(*this, residual, shape, range);
    Real values[2] = {own.re, own.im};
    const Real totals = across_warps(fold(values), [](Real a, Real b) { return a + b; });
    return {__shfl_sync(whole_warp, totals, 0), __shfl_sync(whole_warp, totals, warp_size / 2)};
  }

  /// Strong cells lie together, so neighbours go to different warps.
  template <class Wanted, class Prepare, class Score>
  __device__ __forceinline__ void rescore(Candidate* cells, int count, Wanted wanted, Prepare prepare,
                                          Score score) const {
    constexpr int each = 4;
#pragma unroll 1
    for (int first = 0; first < count; first += each * size()) {
      Candidate* const own = cells + first + lane() * warps() + part_number();
      unsigned waiting = 0;
#pragma unroll
      for (int k = 0; k < each; ++k)
        waiting |= own + k * size() < cells + count && wanted(own[k * size()]) ? 1 << k : 0;
#pragma unroll 1
      for (unsigned holders; (holders = __ballot_sync(whole_warp, waiting != 0)) != 0; waiting &= waiting - 1) {
        Candidate* const cell = own + (__ffs(int(waiting)) - 1) * size();
        // Idle lanes repeat another's work, so that the warp stays together.
        const Candidate held = waiting != 0 ? *cell : 0;
        const Candidate another = __shfl_sync(whole_warp, held, __ffs(int(holders)) - 1);
        const auto prepared = prepare(waiting != 0 ? held : another);
        float fresh = 0;
#pragma unroll 1
        for (; holders != 0; holders &= holders - 1) {
          const int holder = __ffs(int(holders)) - 1;
          const float found = score(part(), from_lane(prepared, holder));
          fresh = lane() == holder ? found : fresh;
        }
        if (waiting != 0) *cell = with_score(held, fresh);
      }
    }
  }

  __device__ void add(const Residual<Real>& residual, const Shape<Real>& shape, Complex<Real> amplitude) const {
    add_samples(*this, residual, shape, amplitude);
  }
  __device__ Real dot(const Real* a, const Real* b, int count) const { return dot_samples(*this, a, b, count); }
  __device__ Real peak(const Real* samples, int count) const { return peak_of_samples(*this, samples, count); }
  __device__ void derivatives(const Component<Real>& atom, const PlanePart<Real>& tile, Real* jacobian) const {
    derivative_samples(*this, Component<Real>(atom), tile, jacobian);
  }
  // The next four are for a team of one warp.
  __device__ void products(const Real* rows, const Real* others, int columns, Support range, Real* out) const {
    if (columns == 1) return add_products<1, 8>(rows, others, range, out);
    add_products<5, 32>(rows, others, range, out);
    add_products<1, 8>(rows, others + 5 * jacobian_samples, range, out + 5);
  }
  __device__ void correlate_all(const Bundle<Real>& bundle, const Shape<Real>& shape, Support range,
                                Complex<Real> (&out)[bundle_size]) const {
    Real values[2 * bundle_size] = {};
    partial_projections<1>(*this, bundle, shape, range, values);
    const Real totals = fold(values);
#pragma unroll
    for (int p = 0; p < bundle_size; ++p)
      out[p] = {__shfl_sync(whole_warp, totals, 8 * p), __shfl_sync(whole_warp, totals, 8 * p + 4)};
  }
  __device__ void project(const Bundle<Real>& bundle, const Shape<Real>& shape, Support range, Sums<Real>* out) const {
    Real values[warp_size] = {};
    partial_projections<3>(*this, bundle, shape, range, values);
    const Real total = fold(values);
    if (lane() >= 6 * bundle.count) return;
    Complex<Real>& sum = out[lane() / 6].signal[lane() % 6 / 2];
    (lane() % 2 == 0 ? sum.re : sum.im) = total;
  }
  __device__ void spread(const Bundle<Real>& bundle, const Shape<Real>& shape, Support range,
                         const Complex<Real> (&factors)[bundle_size]) const {
    spread_samples(*this, bundle, shape, range, factors);
  }
  // The next two are for a team of joint_threads.
  __device__ void gram(const Component<Real>* atoms, int count, const Residual<Real>& residual, Support covered,
                       JointWorkspace<Real>& work) const {
    if constexpr (sizeof(Real) == 4) {
      auto* tile = reinterpret_cast<float*>(shared_exchange() + joint_threads + notes_bytes<Real> / sizeof(double));
      gram_on_tensor_cores(atoms, count, residual, covered, tile, work.gram);
    } else {
      gram_by_tiles(*this, atoms, count, residual, covered, work);
    }
  }
  __device__ bool solve(JointWorkspace<Real>& work, JointNotes<Real>& notes, int n) const {
    return solve_in_registers(work.gram, notes, n, reinterpret_cast<Real*>(shared_exchange()));
  }
  __device__ __forceinline__ Climbed<Real> climb(const Residual<Real>& residual,
                                                 const ClimbRequest<Real>& request) const {
    return detail::climb(*this, residual, request);
  }

 private:
  __device__ static int lane() { return int(threadIdx.x % warp_size); }

  template <int columns, int folded>
  __device__ __forceinline__ void add_products(const Real* rows, const Real* others, Support range, Real* out) const {
    Real own[parameters_per_atom * columns] = {};
    partial_products<columns>(*this, rows, others, range, own);
    Real values[folded] = {};
#pragma unroll
    for (int k = 0; k < parameters_per_atom * columns; ++k) values[k] = own[k];
    const Real total = fold(values);
    const int k = lane() / (warp_size / folded);
    if (lane() % (warp_size / folded) == 0 && k < parameters_per_atom * columns) {
      out[k / columns * system_stride + k % columns] += total;
    }
  }

  /// Sums `count` values over the warp in far fewer shuffles than five each: at each level a lane hands one half of
  /// its values to its partner and carries on with the other. Value k ends in the lanes from k * 32 / count on.
  template <int count>
  __device__ __forceinline__ static Real fold(Real (&values)[count]) {
#pragma unroll
    for (int level = 1; level <= 5; ++level) {
      const int apart = warp_size >> level;
      const int kept = count >> level;
      const bool upper = (lane() & apart) != 0;
      if (kept == 0) values[0] += __shfl_xor_sync(whole_warp, values[0], apart);
#pragma unroll
      for (int k = 0; k < count / 2; ++k) {
        if (k >= kept) continue;
        const Real given = upper ? values[k] : values[k + kept];
        values[k] = (upper ? values[k + kept] : values[k]) + __shfl_xor_sync(whole_warp, given, apart);
      }
    }
    return values[0];
  }

  /// Combines the same lane of every warp.
  template <class T, class Combine>
  __device__ __forceinline__ static T across_warps(T value, Combine combine) {
    if (warps() > 1) {
      T* exchange = reinterpret_cast<T*>(shared_exchange());
      __syncthreads();
      exchange[threadIdx.x] = value;
      __syncthreads();
      value = exchange[lane()];
#pragma unroll(threads > 0 ? threads / warp_size : 1)
      for (int warp = 1; warp < warps(); ++warp) value = combine(value, exchange[warp * warp_size + lane()]);
    }
    return value;
  }
};

}  // namespace act::detail
