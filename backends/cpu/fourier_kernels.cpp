#include <algorithm>

#include "backends/cpu/fourier_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/fourier_kernels.cpp"
#include <hwy/foreach_target.h>
// Highway requires that its other headers follow that one.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace act::detail::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, max_lanes>;
using FloatVector = hn::Vec<Floats>;
constexpr int lanes = static_cast<int>(hn::MaxLanes(Floats()));

/// One point of `lanes` transforms.
struct Point {
  FloatVector re, im;
};
constexpr int point_size = 2 * lanes;

HWY_INLINE Point load(const float* points, int i) {
  return {hn::Load(Floats(), points + i * point_size), hn::Load(Floats(), points + i * point_size + lanes)};
}
HWY_INLINE void store(const Point& point, float* points, int i) {
  hn::Store(point.re, Floats(), points + i * point_size);
  hn::Store(point.im, Floats(), points + i * point_size + lanes);
}
HWY_INLINE Point plus(const Point& a, const Point& b) { return {a.re + b.re, a.im + b.im}; }
HWY_INLINE Point minus(const Point& a, const Point& b) { return {a.re - b.re, a.im - b.im}; }
HWY_INLINE Point times(const Point& a, const Point& b) {
  return {hn::NegMulAdd(a.im, b.im, a.re * b.re), hn::MulAdd(a.im, b.re, a.re * b.im)};
}
HWY_INLINE Point spread(float re, float im) { return {hn::Set(Floats(), re), hn::Set(Floats(), im)}; }
HWY_INLINE Point spread(Complex<float> value) { return spread(value.re, value.im); }

/// A four-point transform, with its outputs in bit-reversed order.
HWY_INLINE void butterfly(Point& a, Point& b, Point& c, Point& d) {
  const Point even_sum = plus(a, c), even_difference = minus(a, c);
  const Point odd_sum = plus(b, d), odd_difference = minus(b, d);
  a = plus(even_sum, odd_sum);
  b = minus(even_sum, odd_sum);
  c = {even_difference.re + odd_difference.im, even_difference.im - odd_difference.re};
  d = {even_difference.re - odd_difference.im, even_difference.im + odd_difference.re};
}

HWY_INLINE void last_stages(float* points, Point a, Point b, Point c, Point d) {
  butterfly(a, b, c, d);
  store(a, points, 0);
  store(b, points, 1);
  store(c, points, 2);
  store(d, points, 3);
}

template <class Input>
HWY_INLINE void transform_eight(const Input& input, float* points) {
  constexpr float root = 0.70710678F;
  Point sum[4], difference[4];
  for (int i = 0; i < 4; ++i) {
    const Point first = input(i), second = input(i + 4);
    sum[i] = plus(first, second);
    difference[i] = minus(first, second);
  }
  last_stages(points, sum[0], sum[1], sum[2], sum[3]);
  last_stages(points + 4 * point_size, difference[0], times(difference[1], spread(root, -root)),
              {difference[2].im, hn::Neg(difference[2].re)}, times(difference[3], spread(-root, -root)));
}

void transform(float* points, int size, const Complex<float>* twiddles, int twiddle_step);

/// Of the points input(i). Decimation in frequency, depth first, so that the smaller transforms run in cache.
template <class Input>
HWY_INLINE void transform_from(const Input& input, float* points, int size, const Complex<float>* twiddles,
                               int twiddle_step) {
  if (size == 4) return last_stages(points, input(0), input(1), input(2), input(3));
  if (size == 8) return transform_eight(input, points);
  const int quarter = size / 4;
  for (int i = 0; i < quarter; ++i) {
    Point a = input(i), b = input(i + quarter), c = input(i + 2 * quarter), d = input(i + 3 * quarter);
    butterfly(a, b, c, d);
    store(a, points, i);
    store(times(b, spread(twiddles[2 * i * twiddle_step])), points, i + quarter);
    store(times(c, spread(twiddles[i * twiddle_step])), points, i + 2 * quarter);
    store(times(d, spread(twiddles[3 * i * twiddle_step])), points, i + 3 * quarter);
  }
  for (int part = 0; part < 4; ++part) {
    float* first = points + part * quarter * point_size;
    if (quarter == 4) {
      last_stages(first, load(first, 0), load(first, 1), load(first, 2), load(first, 3));
    } else {
      transform(first, quarter, twiddles, 4 * twiddle_step);
    }
  }
}

void transform(float* points, int size, const Complex<float>* twiddles, int twiddle_step) {
  transform_from([points](int i) HWY_ATTR { return load(points, i); }, points, size, twiddles, twiddle_step);
}

/// The samples of one residual about one shift.
struct Frame {
  const Scan<float>* scan;
  int shift;
  Candidate* cells;
};

/// The transforms in the lanes: consecutive rows of one frame, or one row of several frames.
struct Group {
  std::span<const Frame> frames;
  int row;
  int rows;
  int slots;
  const int* output_of_slot;
};

HWY_INLINE FloatVector power_at(const Group& group, const float* points, int slot) {
  const Point output = load(points, group.output_of_slot[slot]);
  return hn::MulAdd(output.re, output.re, output.im * output.im);
}

template <class Power>
HWY_INLINE void keep_best_of(const BlockTables& tables, const Group& group, Power power) {
  const Floats d;
  const Block& block = tables.block;
  // Frames share their slots' weights, since those of views that have their own are never put side by side.
  const float* own_weights = group.frames[0].scan->slot_weights;
  const float* slot_weights = own_weights != nullptr ? own_weights + block.first_weight : tables.weights;
  float shift_weights[lanes] = {};
  for (std::size_t i = 0; i < group.frames.size(); ++i) {
    shift_weights[i] = block.shift_weight(tables.weights, group.frames[i].shift, group.frames[i].scan->residual.length);
  }
  for (int first = 0; first < group.slots; first += Block::slots_per_cell) {
    auto best = hn::Zero(d), best_slot = best, slot_number = best;
    for (int slot = first; slot < std::min(first + Block::slots_per_cell, group.slots); ++slot) {
      const auto score = power(slot) * hn::Set(d, slot_weights[slot]);
      best_slot = hn::IfThenElse(score > best, slot_number, best_slot);
      best = hn::Max(score, best);
      slot_number = slot_number + hn::Set(d, 1.0F);
    }
    HWY_ALIGN float scores[lanes], slots[lanes];
    hn::Store(best, d, scores);
    hn::Store(best_slot, d, slots);
    const auto offer = [&](int lane, int number, int row) {
      const Frame& frame = group.frames[number];
      const std::uint32_t atom = block.index(frame.shift, first + static_cast<int>(slots[lane]), row);
      Candidate& cell = frame.cells[first / Block::slots_per_cell];
      cell = std::max(cell, make_candidate(scores[lane] * shift_weights[number], atom));
    };
    if (group.rows > 1) {
      const auto used = hn::IfThenElseZero(hn::FirstN(d, group.rows), best);
      const auto lane = static_cast<int>(hn::FindFirstTrue(d, used == hn::MaxOfLanes(d, used)));
      if (lane >= 0) offer(lane, 0, group.row + lane);
    } else {
      for (int lane = 0; lane < std::ssize(group.frames); ++lane) offer(lane, lane, group.row);
    }
  }
}

/// Takes one channel's transforms. Their powers are added up behind the points, and the last channel's are judged.
void keep_best(const BlockTables& tables, const Group& group, int channel, float* points) {
  const int channels = group.frames[0].scan->channels;
  if (channels == 1)
    return keep_best_of(tables, group, [&](int slot) HWY_ATTR { return power_at(group, points, slot); });
  const Floats d;
  float* sums = points + scan_scratch_size(tables.block) - 2 * tables.block.size * max_lanes;
  for (int slot = 0; slot < group.slots; ++slot) {
    const auto before = channel == 0 ? hn::Zero(d) : hn::Load(d, sums + slot * lanes);
    hn::Store(before + power_at(group, points, slot), d, sums + slot * lanes);
  }
  if (channel + 1 == channels)
    keep_best_of(tables, group, [&](int slot) HWY_ATTR { return hn::Load(d, sums + slot * lanes); });
}

void scan_rows(const BlockTables& tables, const Frame& frame, float* points) {
  const Floats d;
  const Block& block = tables.block;
  const Channels<float> channels = frame.scan->all();
  const int start = (frame.shift - 2) * block.hop();
  for (int turn = 0; turn / channels.count * lanes < block.rows; ++turn) {
    const int row = turn / channels.count * lanes;
    const int channel = turn % channels.count;
    const auto [re, im, length] = channels[channel];
    const auto windowed = [&, re = re, im = im, length = length](int i) HWY_ATTR {
      const int n = start + i;
      const bool inside = n >= 0 && n < length;
      const int at = i * tables.row_stride + row;
      const Point window{hn::LoadU(d, &tables.window_re[at]), hn::LoadU(d, &tables.window_im[at])};
      const auto x = hn::Set(d, inside ? re[n] : 0);
      return im == nullptr ? Point{window.re * x, window.im * x} : times(window, {x, hn::Set(d, inside ? im[n] : 0)});
    };
    transform_from(windowed, points, block.size, tables.twiddles.data(), 1);
    keep_best(tables, {{&frame, 1}, row, std::min(lanes, block.rows - row), block.slots, tables.output_of_slot.data()},
              channel, points);
  }
}

/// A vector of a plane's samples from `n` on, with zeros beyond its ends.
HWY_INLINE FloatVector load_within(const float* plane, int length, int n) {
  if (n >= 0 && n + lanes <= length) return hn::LoadU(Floats(), plane + n);
  if (n <= -lanes || n >= length) return hn::Zero(Floats());
  HWY_ALIGN float values[lanes] = {};
  for (int i = std::max(-n, 0); i < std::min(lanes, length - n); ++i) values[i] = plane[n + i];
  return hn::Load(Floats(), values);
}

/// Writes a vector for each point, whose lanes are the frames.
void put_side_by_side(const Block& block, std::span<const Frame> frames, int channel, bool imaginary, float* out) {
  const Floats d;
  const float* planes[lanes];
  int lengths[lanes], starts[lanes];
  for (int i = 0; i < lanes; ++i) {
    const Frame& frame = frames[std::min<std::size_t>(i, frames.size() - 1)];
    const Residual<float> residual = frame.scan->all()[channel];
    planes[i] = imaginary ? residual.im : residual.re;
    lengths[i] = residual.length;
    starts[i] = (frame.shift - 2) * block.hop();
  }
  for (int first = 0; first < block.size; first += lanes) {
    FloatVector rows[lanes];
    HWY_UNROLL(16)
    for (int i = 0; i < lanes; ++i) rows[i] = load_within(planes[i], lengths[i], starts[i] + first);
#if HWY_TARGET != HWY_SCALAR
    // Parting even elements from odd ones, as often as the lanes' number has bits, transposes the square.
    HWY_UNROLL(4)
    for (int bit = 1; bit < lanes; bit *= 2) {
      FloatVector parted[lanes];
      HWY_UNROLL(8)
      for (int i = 0; i < lanes / 2; ++i) {
        parted[i] = hn::ConcatEven(d, rows[2 * i + 1], rows[2 * i]);
        parted[i + lanes / 2] = hn::ConcatOdd(d, rows[2 * i + 1], rows[2 * i]);
      }
      HWY_UNROLL(16)
      for (int i = 0; i < lanes; ++i) rows[i] = parted[i];
    }
#endif
    HWY_UNROLL(16)
    for (int i = 0; i < lanes; ++i) hn::Store(rows[i], d, out + (first + i) * lanes);
  }
}

void scan_frames(const BlockTables& tables, std::span<const Frame> frames, int first_row, int last_row, float* points) {
  const Floats d;
  const Block& block = tables.block;
  const bool complex = frames[0].scan->residual.im != nullptr;
  float* re = points + block.size * point_size;
  float* im = re + (block.size + lanes) * lanes;
  const int channels = frames[0].scan->channels;
  for (int turn = 0; turn < (last_row - first_row) * channels; ++turn) {
    const int row = first_row + turn / channels;
    const int channel = turn % channels;
    if (turn == 0 || channels > 1) {
      put_side_by_side(block, frames, channel, false, re);
      if (complex) put_side_by_side(block, frames, channel, true, im);
    }
    const auto windowed = [&](int i) HWY_ATTR {
      const int at = i * tables.row_stride + row;
      const Point window = spread(tables.window_re[at], tables.window_im[at]);
      const auto x = hn::Load(d, re + i * lanes);
      return complex ? times(window, {x, hn::Load(d, im + i * lanes)}) : Point{window.re * x, window.im * x};
    };
    if (!complex && block.first_row + row == 0) {
      // A real frame's odd bins mirror its even ones, which are the transform of its halves' sum.
      const int half = block.size / 2;
      transform_from([&](int i) HWY_ATTR { return plus(windowed(i), windowed(i + half)); }, points, half,
                     tables.twiddles.data(), 2);
      keep_best(tables, {frames, row, 1, block.bins, tables.even_output_of_slot.data()}, channel, points);
    } else {
      transform_from(windowed, points, block.size, tables.twiddles.data(), 1);
      keep_best(tables, {frames, row, 1, block.slots_tried(last_row - first_row > 1), tables.output_of_slot.data()},
                channel, points);
    }
  }
}

/// Of the strips in which every chirp is tried, or of the others.
void scan_strips(const BlockTables& tables, std::span<const Scan<float>> scans, bool chirped, float* scratch) {
  const Block& block = tables.block;
  Frame frames[lanes];
  std::size_t count = 0;
  const auto flush = [&] {
    const int row = chirped ? 0 : block.plainest_row();
    if (count > 0) scan_frames(tables, {frames, count}, row, chirped ? block.rows : row + 1, scratch);
    count = 0;
  };
  for (const Scan<float>& scan : scans) {
    const std::uint64_t due = block.rows == 1 ? (chirped ? scan.due : 0)
                                              : scan.due & (chirped ? scan.chirped_in(block) : ~scan.chirped_in(block));
    const int shifts = block.shifts_over(scan.residual.length);
    for (int strip = 0; strip < scan.strips.count; ++strip) {
      if ((due >> strip & 1) == 0) continue;
      const int first = scan.strips.first_shift(block, strip);
      const int last =
          strip + 1 == scan.strips.count ? shifts : std::min(scan.strips.first_shift(block, strip + 1), shifts);
      Candidate* cells = scan.cells + strip * scan.strips.cells + block.first_cell;
      for (int shift = first, in_cell = 0; shift < last; ++shift) {
        frames[count] = {&scan, shift, cells};
        if (chirped && tables.lanes_are_rows) {
          scan_rows(tables, frames[count], scratch);
        } else if (++count == lanes) {
          flush();
        }
        if (++in_cell < block.shifts_per_cell) continue;
        in_cell = 0;
        cells += block.bands();
      }
    }
    if (scan.slot_weights != nullptr) flush();
  }
  flush();
}

}  // namespace

void scan_all(const BlockTables& tables, std::span<const Scan<float>> scans, float* scratch) {
  for (const bool chirped : {true, false}) scan_strips(tables, scans, chirped, scratch);
}

}  // namespace act::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace act::detail {

HWY_EXPORT(scan_all);

void scan_block(const BlockTables& tables, std::span<const Scan<float>> scans, float* scratch) {
  HWY_DYNAMIC_DISPATCH(scan_all)(tables, scans, scratch);
}

}  // namespace act::detail
#endif
