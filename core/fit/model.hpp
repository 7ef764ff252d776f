// The chirplet in a window's own units (samples, cycles a sample), and what fitting one window reads and writes.
#pragma once

#include <act/options.hpp>
#include <act/result.hpp>
#include <act/signal.hpp>

#include "core/fit/tuning.hpp"

namespace act::detail {

/// g(n) = exp(-v^2 / 2) exp(2 pi i (frequency u + chirp u^2 / 2)), with u = n - time and v = u / width.
template <class Real>
struct Shape {
  Real time;
  Real frequency;
  Real width;
  Real chirp;

  template <class Other>
  [[nodiscard]] ACT_HD Shape<Other> as() const {
    return {Other(time), Other(frequency), Other(width), Other(chirp)};
  }

  [[nodiscard]] ACT_HD Complex<Real> carrier(Real u) const { return phasor(u * (frequency + Real(0.5) * chirp * u)); }
};

/// |<g_a, g_b>|^2 for unit-norm shapes on an unbounded axis. It counts as 0 once it has fallen by exp(-farthest).
template <class Real>
ACT_HD Real overlap(const Shape<Real>& a, const Shape<Real>& b, Real farthest = 60) {
  const Real per_total = 1 / (square(a.width) + square(b.width));
  const Real joint_variance = square(a.width) * (square(b.width) * per_total);
  const Real apart = b.time - a.time;
  // The envelopes' product peaks between the two centres; the frequencies are compared there.
  const Real from_a = apart * square(a.width) * per_total;
  const Real detuning = a.frequency + a.chirp * from_a - b.frequency - b.chirp * (from_a - apart);
  const Real spread = 1 + square(two_pi<Real> * (a.chirp - b.chirp) * joint_variance);
  const Real exponent = square(apart) * per_total + square(two_pi<Real> * detuning) * joint_variance / spread;
  return exponent > farthest ? 0 : 2 * a.width * b.width * per_total / std::sqrt(spread) * exponential(-exponent);
}

template <class Real>
struct Bounds {
  Shape<Real> low;
  Shape<Real> high;
  Real sweep = 0;    ///< the most that the frequency may change over one width; 0 for no limit
  Real longest = 0;  ///< wider atoms, which the window cuts short, count as this wide

  /// The same bounds, with the limit on sweep turned into one on the chirp of atoms this wide.
  [[nodiscard]] ACT_HD Bounds at_width(Real width) const {
    Bounds fixed{low, high};
    if (sweep > 0) {
      fixed.high.chirp = smaller(high.chirp, sweep / smaller(clamped(width, low.width, high.width), longest));
      fixed.low.chirp = -fixed.high.chirp;
    }
    return fixed;
  }

  [[nodiscard]] ACT_HD Shape<Real> clamp(const Shape<Real>& shape) const {
    const Bounds fixed = at_width(shape.width);
    return {clamped(shape.time, low.time, high.time), clamped(shape.frequency, low.frequency, high.frequency),
            clamped(shape.width, low.width, high.width), clamped(shape.chirp, fixed.low.chirp, fixed.high.chirp)};
  }

  [[nodiscard]] ACT_HD bool touch(const Shape<Real>& shape) const {
    const Bounds fixed = at_width(shape.width);
    return !(shape.time > low.time && shape.time < high.time && shape.frequency > low.frequency &&
             shape.frequency < high.frequency && shape.width > low.width && shape.width < high.width &&
             shape.chirp > fixed.low.chirp && shape.chirp < fixed.high.chirp);
  }

  [[nodiscard]] ACT_HD bool contain(const Shape<Real>& shape) const {
    const Shape<Real> nearest = clamp(shape);
    return nearest.frequency == shape.frequency && nearest.width == shape.width && nearest.chirp == shape.chirp;
  }
};

/// The samples [first, last) of a window where a shape is above rounding error.
struct Support {
  int first;
  int last;
};

template <class Real>
ACT_HD Support support(const Shape<Real>& shape, int length, Real widths = reach<Real>) {
  const Real half = widths * shape.width;
  return {int(clamped(shape.time - half + 1, Real(0), Real(length))),
          int(clamped(shape.time + half + 1, Real(0), Real(length)))};
}

/// A window's residual x. Each plane is followed by zeros, so that vector code may run past its end.
template <class Real>
struct Residual {
  Real* re;
  Real* im;  ///< null for a real signal
  int length;
};
inline constexpr int residual_padding = 32;

/// One pass over the residual yields these, and they give the best amplitude, its gain and the gradient.
template <class Real>
struct Sums {
  Complex<Real> signal[3];  ///< sum of conj(x) g v^k
  Complex<Real> mirror[3];  ///< sum of g^2 v^k: how far g overlaps its conjugate; unused for complex signals
  Real envelope[5];         ///< sum of |g|^2 v^k
};

/// The parts of Sums that do not depend on the signal are Gaussian integrals, for a shape that is neither cut short nor
/// too narrow for its samples, and that comes near at most one of 0 Hz and the Nyquist frequency.
template <class Real>
class WholeShape {
 public:
  ACT_HD WholeShape(const Shape<Real>& shape, const Residual<Real>& residual)
      : shape_(shape),
        turns_(std::rint(2 * shape.frequency)),
        beat_(two_pi<Real> * (shape.frequency - turns_ / 2) * shape.width),
        bend_(two_pi<Real> * shape.chirp * square(shape.width)),
        real_(residual.im == nullptr) {
    const Real room = smaller(shape.time + 1, Real(residual.length) - shape.time);
    holds_ = square(room) > negligible * square(shape.width) && square(pi<Real> * shape.width) > negligible + 10 &&
             !(real_ && is_near(pi<Real> * shape.width - std::abs(beat_)));
  }

  [[nodiscard]] ACT_HD bool holds() const { return holds_; }
  [[nodiscard]] ACT_HD bool meets_its_mirror() const { return real_ && is_near(beat_); }

  ACT_HD void complete(Sums<Real>& sums) const {
    const Real total = Real(1.772453850905516) * shape_.width;
    sums.envelope[0] = total;
    sums.envelope[2] = total / 2;
    sums.envelope[4] = total * Real(0.75);
    if (!meets_its_mirror()) return;
    // g^2 is exp(-a v^2 + 2 i beat v), with a = 1 - i bend.
    const Real share = 1 / (1 + square(bend_));
    const Complex<Real> inverse{share, bend_ * share};
    const Real modulus = std::sqrt(share);
    const Real root = std::sqrt((modulus + share) / 2);
    const Complex<Real> mean = inverse * Complex<Real>{0, beat_};
    const Real turn = -square(beat_) * inverse.im / two_pi<Real> - turns_ * (shape_.time - std::rint(shape_.time));
    sums.mirror[0] =
        Complex<Real>{root, inverse.im / (2 * root)} * phasor(turn) * (total * exponential(-square(beat_) * share));
    sums.mirror[1] = sums.mirror[0] * mean;
    sums.mirror[2] = sums.mirror[0] * (mean * mean + inverse * Real(0.5));
  }

 private:
  static constexpr Real negligible = sizeof(Real) == 4 ? 17 : 38;  // as an exponent

  [[nodiscard]] ACT_HD bool is_near(Real beat) const { return square(beat) < negligible * (1 + square(bend_)); }

  Shape<Real> shape_;
  Real turns_;
  Real beat_;
  Real bend_;
  bool real_;
  bool holds_;
};

/// A fitted atom: amplitude * g, or its real part.
template <class Real>
struct Component {
  Shape<Real> shape;
  Complex<Real> amplitude;
  Real energy;
  Real envelope[5];     ///< as in Sums; they give the Fisher information
  std::uint32_t index;  ///< the dictionary atom it started from
  bool significant;     ///< false while it is held only to uncover what lies beneath it
};

/// The options as the fit uses them.
template <class Real>
struct FitSettings {
  Bounds<Real> bounds;  ///< those on time are set for each window
  Real noise_low;       ///< the band in which the noise may be sampled
  Real noise_high;
  Real target_ratio;  ///< stop at this residual / signal energy
  Real reuse_ratio;   ///< a search serves further atoms while they score this share of its best; 0 for never
  Real kept_share;    ///< candidates below this share of a search's best are never looked at
  Real refit_share;   ///< scales the shares of the residual that are worth a refit
  Real max_lag;
  Real lag_toll;  ///< in units of the noise floor, for each factor e of lags that the channels may choose from
  int channels;   ///< that share the atoms
  int window;
  int order;
  int extra_atoms;   ///< how far past the order to go before pruning
  int starts;        ///< candidates refined for each atom
  int refit_passes;  ///< the most after each new atom
  Refine refine;
  bool complex;
  bool zero_phase;
  bool locked;
  bool stop_at_noise;
  bool fit_all_at_once;
  bool parts_pairs;
  unsigned chirped[3];  ///< the sizes of the transforms that try chirps: in the first search, and then in turn

  [[nodiscard]] ACT_HD unsigned chirped_sizes(int searches) const {
    return searches == 0 ? chirped[0] : searches % 2 == 1 ? chirped[1] : chirped[2];
  }
  [[nodiscard]] ACT_HD int capacity() const { return order + extra_atoms; }
  [[nodiscard]] ACT_HD int planes() const { return complex ? 2 : 1; }
  [[nodiscard]] ACT_HD int plane_stride() const { return (window + 31) / 32 * 32 + residual_padding; }
};

struct WindowInput {
  const void* samples;
  int length;
  SampleType type;
  Detrend detrend;
};

inline constexpr int noise_lags = 13;

/// Energies are those of the window divided by `scale`.
template <class Real>
struct WindowState {
  Complex<double> offset;
  Complex<double> slope;  ///< per sample
  double scale;
  Real signal_energy;
  Real residual_energy;
  Real search_best;  ///< the top score of the last search
  int length;
  int atoms;
  int searches;
  int misses;  ///< atoms in a row that were no better than noise
  StopReason stop;
  bool finite;
  bool active;
  bool needs_search;
  Complex<Real> autocorrelation[noise_lags];  ///< of the final residual
};

}  // namespace act::detail
