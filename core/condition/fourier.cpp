// Whitening a long recording is mostly these transforms. With the real and imaginary parts apart they run on vectors.
#include "core/condition/fourier.hpp"

#include <map>
#include <utility>

#include "core/fit/portable.hpp"

namespace act::detail {
namespace {

using Value = Complex<double>;

struct Planes {
  double* re;
  double* im;
};

/// One step of Stockham's algorithm: `stride` interleaved transforms of 4 * `quarter` points become four times as many.
/// `turns` are the three twiddles of each quarter's points.
template <bool is_first>
void split_in_four(const double* __restrict re, const double* __restrict im, double* __restrict to_re,
                   double* __restrict to_im, const Value* __restrict turns, std::size_t quarter, std::size_t stride) {
  if (is_first) stride = 1;
  const std::size_t apart = quarter * stride;
  for (std::size_t p = 0; p < quarter; ++p) {
    const Value once = turns[3 * p], twice = turns[3 * p + 1], thrice = turns[3 * p + 2];
#pragma omp simd
    for (std::size_t q = 0; q < stride; ++q) {
      const auto at = [&](std::size_t k) {
        return Value{re[p * stride + k * apart + q], im[p * stride + k * apart + q]};
      };
      const auto put = [&](std::size_t k, Value value) {
        to_re[(4 * p + k) * stride + q] = value.re;
        to_im[(4 * p + k) * stride + q] = value.im;
      };
      put(0, (at(0) + at(2)) + (at(1) + at(3)));
      put(1, (at(0) - at(2) + Value{(at(1) - at(3)).im, (at(3) - at(1)).re}) * once);
      put(2, ((at(0) + at(2)) - (at(1) + at(3))) * twice);
      put(3, (at(0) - at(2) - Value{(at(1) - at(3)).im, (at(3) - at(1)).re}) * thrice);
    }
  }
}

Value turned_back(std::size_t steps, std::size_t of) {
  return phasor(-static_cast<double>(steps) / static_cast<double>(of));
}

/// Of `size` complex points.
class Transform {
 public:
  explicit Transform(std::size_t size) : size_(size), values_(4 * pitch()) {
    for (std::size_t length = size; length >= 4; length /= 4) {
      for (std::size_t i = 0; i < 3 * length / 4; ++i) turns_.push_back(turned_back((i % 3 + 1) * (i / 3), length));
    }
    for (std::size_t k = 0; k <= size; ++k) half_turns.push_back(turned_back(k, 2 * size));
  }

  [[nodiscard]] Planes input() { return {values_.data(), values_.data() + pitch()}; }

  /// With the planes swapped going in and coming out, it is the inverse times the size.
  Planes run() {
    Planes from = input();
    Planes to{from.re + 2 * pitch(), from.im + 2 * pitch()};
    const Value* turns = turns_.data();
    std::size_t stride = 1;
    for (; 4 * stride <= size_; stride *= 4, turns += 3 * size_ / stride, std::swap(from, to)) {
      const auto step = stride == 1 ? split_in_four<true> : split_in_four<false>;
      step(from.re, from.im, to.re, to.im, turns, size_ / 4 / stride, stride);
    }
    for (double* plane : {from.re, from.im}) {
      for (std::size_t q = 0; q < size_ - stride; ++q)
        plane[q] += std::exchange(plane[q + stride], plane[q] - plane[q + stride]);
    }
    return from;
  }

  std::vector<Value> half_turns;  ///< which join the even and odd samples of a real signal twice as long

 private:
  /// Planes a power of two apart would fight over the same lines of the cache.
  [[nodiscard]] std::size_t pitch() const { return size_ + 24; }

  std::size_t size_;
  std::vector<double> values_;
  std::vector<Value> turns_;
};

}  // namespace

struct Fourier::Plans {
  Transform& of(std::size_t size) { return by_size.try_emplace(size, size).first->second; }

  std::map<std::size_t, Transform> by_size;
};

Fourier::Fourier(bool complex) : plans_(std::make_unique<Plans>()), complex_(complex) {}
Fourier::Fourier(Fourier&&) noexcept = default;
Fourier::~Fourier() = default;

Samples Fourier::forward(std::span<const Sample> samples) {
  const std::size_t size = complex_ ? samples.size() : samples.size() / 2;
  Transform& transform = plans_->of(size);
  const Planes in = transform.input();
  for (std::size_t n = 0; n < size; ++n) {
    in.re[n] = samples[complex_ ? n : 2 * n].real();
    in.im[n] = complex_ ? samples[n].imag() : samples[2 * n + 1].real();
  }
  const Planes out = transform.run();
  Samples spectrum(complex_ ? size : size + 1);
  for (std::size_t k = 0; complex_ && k < size; ++k) spectrum[k] = {out.re[k], out.im[k]};
  for (std::size_t k = 0; !complex_ && 2 * k <= size; ++k) {
    const std::size_t other = (size - k) & (size - 1);
    const Value even = Value{out.re[k] + out.re[other], out.im[k] - out.im[other]} * 0.5;
    const Value odd = Value{out.im[k] + out.im[other], out.re[other] - out.re[k]} * 0.5 * transform.half_turns[k];
    spectrum[k] = {even.re + odd.re, even.im + odd.im};
    spectrum[size - k] = {even.re - odd.re, odd.im - even.im};
  }
  return spectrum;
}

Samples Fourier::inverse(std::span<const Sample> spectrum) {
  const std::size_t size = complex_ ? spectrum.size() : spectrum.size() - 1;
  Transform& transform = plans_->of(size);
  const Planes in = transform.input();
  for (std::size_t k = 0; k < size; ++k) {
    Value bin{spectrum[k].real(), k == 0 && !complex_ ? 0 : spectrum[k].imag()};
    if (!complex_) {
      const Value mirror{spectrum[size - k].real(), k == 0 ? 0 : -spectrum[size - k].imag()};
      const Value odd = (bin - mirror) * conj(transform.half_turns[k]);
      bin = (bin + mirror + Value{-odd.im, odd.re}) * 0.5;
    }
    in.re[k] = bin.im;
    in.im[k] = bin.re;
  }
  const Planes out = transform.run();
  const double scale = 1 / static_cast<double>(size);
  Samples samples(complex_ ? size : 2 * size);
  for (std::size_t n = 0; complex_ && n < size; ++n) samples[n] = {scale * out.im[n], scale * out.re[n]};
  for (std::size_t n = 0; !complex_ && n < size; ++n) {
    samples[2 * n].real(scale * out.im[n]);
    samples[2 * n + 1].real(scale * out.re[n]);
  }
  return samples;
}

}  // namespace act::detail
