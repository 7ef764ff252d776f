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

HWY_INLINE Point load(const float* points, std::ptrdiff_t i) {
  return {hn::Load(Floats(), points + i * point_size), hn::Load(Floats(), points + i * point_size + lanes)};
}
HWY_INLINE void store(const Point& point, float* points, std::ptrdiff_t i) {
  hn::Store(point.re, Floats(), points + i * point_size);
  hn::Store(point.im, Floats(), points + i * point_size + lanes);
}
HWY_INLINE Point plus(const Point& a, const Point& b) { return {a.re + b.re, a.im + b.im}; }
HWY_INLINE Point minus(const Point& a, const Point& b) { return {a.re - b.re, a.im - b.im}; }
HWY_INLINE Point times(const Point& a, const Point& b) {
  return {hn::NegMulAdd(a.im, b.im, a.re * b.re), hn::MulAdd(a.im, b.re, a.re * b.im)};
}
HWY_INLINE Point times(const Point& a, FloatVector b) { return {a.re * b, a.im * b}; }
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

void transform(float* points, int size, const Twiddles* twiddles);

/// Of the points input(i). Decimation in frequency, depth first, so that the smaller transforms run in cache. Vector
/// stores may alias anything, so `input` should hold copies of the pointers and sizes that it reads by.
template <class Input>
HWY_INLINE void transform_from(Input input, float* points, int size, const Twiddles* twiddles) {
  if (size == 4) return last_stages(points, input(0), input(1), input(2), input(3));
  if (size == 8) return transform_eight(input, points);
  const int quarter = size / 4;
  for (int i = 0; i < quarter; ++i) {
    Point a = input(i), b = input(i + quarter), c = input(i + 2 * quarter), d = input(i + 3 * quarter);
    butterfly(a, b, c, d);
    store(a, points, i);
    store(times(b, spread(twiddles[quarter + i].twice)), points, i + quarter);
    store(times(c, spread(twiddles[quarter + i].once)), points, i + 2 * quarter);
    store(times(d, spread(twiddles[quarter + i].thrice)), points, i + 3 * quarter);
  }
  for (int part = 0; part < 4; ++part) {
    float* first = points + part * quarter * point_size;
    if (quarter == 4) {
      last_stages(first, load(first, 0), load(first, 1), load(first, 2), load(first, 3));
    } else {
      transform(first, quarter, twiddles);
    }
  }
}

void transform(float* points, int size, const Twiddles* twiddles) {
  transform_from([points](int i) HWY_ATTR { return load(points, i); }, points, size, twiddles);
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
    const auto windowed = [=, re = re, im = im, length = length,
                           windows = &tables.windows[tables.window_at(row)]](int i) HWY_ATTR {
      const int n = start + i;
      const bool inside = n >= 0 && n < length;
      const auto x = hn::Set(d, inside ? re[n] : 0);
      const Point window{hn::LoadU(d, windows + i * point_size), hn::LoadU(d, windows + i * point_size + lanes)};
      return im == nullptr ? times(window, x) : times(window, {x, hn::Set(d, inside ? im[n] : 0)});
    };
    transform_from(windowed, points, block.size, tables.twiddles.data());
    keep_best(tables, {{&frame, 1}, row, std::min(lanes, block.rows - row), block.slots, tables.output_of_slot.data()},
              channel, points);
  }
}

/// Four samples from `n` on of every fourth frame.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_fours(Tag d, const float* const* frames, int n) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (constexpr auto half = static_cast<int>(hn::MaxLanes(Tag())) / 2; half >= 4) {
    return hn::Combine(d, load_fours(hn::Half<Tag>(), frames + half, n), load_fours(hn::Half<Tag>(), frames, n));
  } else
#endif
  {
    return hn::LoadU(d, frames[0] + n);
  }
}

/// Writes a vector for each point, whose lanes are the frames. Those that overhang an end are padded in `spare`.
void put_side_by_side(const Block& block, std::span<const Frame> frames, int channel, bool imaginary, float* spare,
                      float* out) {
  const int size = block.size;
  const float* from[lanes] = {};
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const auto [re, im, length] = frames[i].scan->all()[channel];
    const float* plane = imaginary ? im : re;
    const int start = (frames[i].shift - 2) * block.hop();
    const int first = std::max(start, 0), last = std::min(start + size, length);
    from[i] = last - first == size ? plane + start : spare;
    if (last - first == size) continue;
    spare = std::fill_n(spare, first - start, 0.0F);
    spare = std::copy(plane + first, plane + last, spare);
    spare = std::fill_n(spare, start + size - last, 0.0F);
  }
  std::fill(from + frames.size(), from + lanes, from[0]);
#if HWY_TARGET == HWY_SCALAR
  std::copy_n(from[0], size, out);
#else
  const Floats d;
  for (int n = 0; n < size; n += 4) {
    const auto a = load_fours(d, from, n), b = load_fours(d, from + 1, n);
    const auto c = load_fours(d, from + 2, n), e = load_fours(d, from + 3, n);
    const auto early_ac = hn::InterleaveLower(d, a, c), early_be = hn::InterleaveLower(d, b, e);
    const auto late_ac = hn::InterleaveUpper(d, a, c), late_be = hn::InterleaveUpper(d, b, e);
    hn::Store(hn::InterleaveLower(d, early_ac, early_be), d, out + n * lanes);
    hn::Store(hn::InterleaveUpper(d, early_ac, early_be), d, out + (n + 1) * lanes);
    hn::Store(hn::InterleaveLower(d, late_ac, late_be), d, out + (n + 2) * lanes);
    hn::Store(hn::InterleaveUpper(d, late_ac, late_be), d, out + (n + 3) * lanes);
  }
#endif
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
      put_side_by_side(block, frames, channel, false, points, re);
      if (complex) put_side_by_side(block, frames, channel, true, points, im);
    }
    if (!complex && block.first_row + row == 0) {
      // A real frame's odd bins mirror its even ones, which are the transform of its halves' sum.
      const int half = block.size / 2;
      const auto folded = [=, halves = tables.plain_halves.data()](int i) HWY_ATTR {
        return plus(times(spread(halves[i].first), hn::Load(d, re + i * lanes)),
                    times(spread(halves[i].second), hn::Load(d, re + (i + half) * lanes)));
      };
      transform_from(folded, points, half, tables.twiddles.data());
      keep_best(tables, {frames, row, 1, block.bins, tables.even_output_of_slot.data()}, channel, points);
    } else {
      const auto windowed = [=, windows = &tables.windows[tables.window_at(row)], apart = tables.rows_together](int i)
                                HWY_ATTR {
                                  const Point window = spread(windows[2 * i * apart], windows[(2 * i + 1) * apart]);
                                  const auto x = hn::Load(d, re + i * lanes);
                                  return complex ? times(window, {x, hn::Load(d, im + i * lanes)}) : times(window, x);
                                };
      transform_from(windowed, points, block.size, tables.twiddles.data());
      keep_best(tables, {frames, row, 1, block.slots_tried(last_row - first_row > 1), tables.output_of_slot.data()},
                channel, points);
    }
  }
}

/// Of the frames at `count` shifts and a few samples more, in all channels. No atom in them can take more.
HWY_INLINE float energy_under(const Block& block, const Scan<float>& scan, int shift, int count) {
  const Floats d;
  const int first = std::max((shift - 2) * block.hop(), 0);
  const int last = std::min((shift + count + 1) * block.hop(), scan.residual.length);
  const bool is_complex = scan.residual.im != nullptr;
  auto even = hn::Zero(d), odd = even;
  for (int plane = 0, planes = scan.all().planes(); plane < planes; ++plane) {
    const Residual<float> channel = scan.all()[is_complex ? plane / 2 : plane];
    const float* samples = is_complex && plane % 2 == 1 ? channel.im : channel.re;
    for (int n = first; n < last; n += 2 * lanes) {
      const auto a = hn::LoadU(d, samples + n), b = hn::LoadU(d, samples + n + lanes);
      even = hn::MulAdd(a, a, even);
      odd = hn::MulAdd(b, b, odd);
    }
  }
  return hn::GetLane(hn::SumOfLanes(d, even + odd));
}

/// Of the strips in which every chirp is tried, or of the others.
void scan_strips(const BlockTables& tables, std::span<const Scan<float>> scans, int settled, bool chirped,
                 float* scratch) {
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
      Candidate* cells = scan.cells + strip * scan.strips.cells;
      const float least = settled > 0 ? scan.least_wanted(score_of(*std::max_element(cells, cells + settled))) : 0;
      cells += block.first_cell;
      for (int start = first; start < last; start += block.shifts_per_cell, cells += block.bands()) {
        const int end = std::min(start + block.shifts_per_cell, last);
        if (least > 0 && energy_under(block, scan, start, end - start) < least) continue;
        for (int shift = start; shift < end; ++shift) {
          frames[count] = {&scan, shift, cells};
          if (chirped && tables.lanes_are_rows) {
            scan_rows(tables, frames[count], scratch);
          } else if (++count == lanes) {
            flush();
          }
        }
      }
    }
    if (scan.slot_weights != nullptr) flush();
  }
  flush();
}

}  // namespace

int lane_count() { return lanes; }

void scan_all(const BlockTables& tables, std::span<const Scan<float>> scans, int settled, float* scratch) {
  for (const bool chirped : {true, false}) scan_strips(tables, scans, settled, chirped, scratch);
}

}  // namespace act::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace act::detail {

HWY_EXPORT(lane_count);
HWY_EXPORT(scan_all);

int scan_lanes() { return HWY_DYNAMIC_DISPATCH(lane_count)(); }

void scan_block(const BlockTables& tables, std::span<const Scan<float>> scans, int settled, float* scratch) {
  HWY_DYNAMIC_DISPATCH(scan_all)(tables, scans, settled, scratch);
}

}  // namespace act::detail
#endif
