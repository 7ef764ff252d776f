#include <algorithm>

#include "backends/cpu/transform_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/transform_kernels.cpp"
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

HWY_INLINE void transform_eight(float* points) {
  constexpr float root = 0.70710678F;
  Point sum[4], difference[4];
  for (int i = 0; i < 4; ++i) {
    sum[i] = plus(load(points, i), load(points, i + 4));
    difference[i] = minus(load(points, i), load(points, i + 4));
  }
  last_stages(points, sum[0], sum[1], sum[2], sum[3]);
  last_stages(points + 4 * point_size, difference[0], times(difference[1], spread(root, -root)),
              {difference[2].im, hn::Neg(difference[2].re)}, times(difference[3], spread(-root, -root)));
}

/// Decimation in frequency, in place and depth first, so that the smaller transforms run in cache.
void transform(float* points, int size, const Complex<float>* twiddles, int twiddle_step) {
  if (size == 8) return transform_eight(points);
  const int quarter = size / 4;
  for (int i = 0; i < quarter; ++i) {
    Point a = load(points, i), b = load(points, i + quarter);
    Point c = load(points, i + 2 * quarter), d = load(points, i + 3 * quarter);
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

/// The transforms in the lanes: consecutive rows of one shift, or consecutive shifts of one row.
struct Group {
  int shift;
  int row;
  int count;
};

void keep_best(const BlockTables& tables, const Group& group, const float* points, Candidate* cells) {
  const Floats d;
  const Block& block = tables.block;
  for (int first = 0; first < block.slots; first += Block::slots_per_cell) {
    auto best = hn::Zero(d), best_slot = best, slot_number = best;
    for (int slot = first; slot < std::min(first + Block::slots_per_cell, block.slots); ++slot) {
      const Point output = load(points, tables.output_of_slot[slot]);
      const auto score = hn::MulAdd(output.re, output.re, output.im * output.im) * hn::Set(d, tables.weights[slot]);
      best_slot = hn::IfThenElse(score > best, slot_number, best_slot);
      best = hn::Max(score, best);
      slot_number = slot_number + hn::Set(d, 1.0F);
    }
    HWY_ALIGN float scores[lanes], slots[lanes];
    hn::Store(best, d, scores);
    hn::Store(best_slot, d, slots);
    const auto offer = [&](int lane, int shift, int row) {
      const float score = scores[lane] * tables.weights[block.slots + shift];
      Candidate& cell = cells[block.cell(shift, first)];
      cell = std::max(cell, make_candidate(score, block.index(shift, first + static_cast<int>(slots[lane]), row)));
    };
    if (tables.lanes_are_rows) {
      const auto lane = static_cast<int>(std::max_element(scores, scores + group.count) - scores);
      offer(lane, group.shift, group.row + lane);
    } else {
      for (int lane = 0; lane < group.count; ++lane) offer(lane, group.shift + lane, group.row);
    }
  }
}

void fill_rows(const BlockTables& tables, const Group& group, const float* re, const float* im, int length,
               float* points) {
  const Floats d;
  const int start = (group.shift - 2) * tables.block.hop();
  for (int i = 0; i < tables.block.size; ++i) {
    const int n = start + i;
    const bool inside = n >= 0 && n < length;
    const int at = i * tables.row_stride + group.row;
    const Point window{hn::LoadU(d, &tables.window_re[at]), hn::LoadU(d, &tables.window_im[at])};
    const auto x = hn::Set(d, inside ? re[n] : 0);
    store(im == nullptr ? Point{window.re * x, window.im * x} : times(window, {x, hn::Set(d, inside ? im[n] : 0)}),
          points, i);
  }
}

/// Samples one hop apart are put side by side, so that one load gives the same point of consecutive shifts.
constexpr int hops_side_by_side = lanes + 3;

void arrange_by_hop(const float* plane, int length, int first_shift, int hop, float* arranged) {
  std::fill_n(arranged, hop * hops_side_by_side, 0.0F);
  for (int column = std::max(2 - first_shift, 0); column < hops_side_by_side; ++column) {
    const int start = (first_shift - 2 + column) * hop;
    for (int i = 0; i < std::min(hop, length - start); ++i) arranged[i * hops_side_by_side + column] = plane[start + i];
  }
}

void fill_shifts(const BlockTables& tables, int row, const float* re, const float* im, float* points) {
  const Floats d;
  const int hop = tables.block.hop();
  for (int quarter = 0, i = 0; quarter < 4; ++quarter) {
    for (int at = quarter; at < hop * hops_side_by_side; at += hops_side_by_side, ++i) {
      const Point window =
          spread(tables.window_re[i * tables.row_stride + row], tables.window_im[i * tables.row_stride + row]);
      const auto x = hn::LoadU(d, re + at);
      store(im == nullptr ? Point{window.re * x, window.im * x} : times(window, {x, hn::LoadU(d, im + at)}), points, i);
    }
  }
}

}  // namespace

void scan(const BlockTables& tables, const float* re, const float* im, int length, float* scratch, Candidate* cells) {
  const Block& block = tables.block;
  float* points = scratch;
  float* arranged_re = scratch + block.size * point_size;
  float* arranged_im = im == nullptr ? nullptr : arranged_re + block.hop() * hops_side_by_side;
  for (int shift = 0; shift < block.shifts; shift += tables.lanes_are_rows ? 1 : lanes) {
    if (!tables.lanes_are_rows) {
      arrange_by_hop(re, length, shift, block.hop(), arranged_re);
      if (im != nullptr) arrange_by_hop(im, length, shift, block.hop(), arranged_im);
    }
    for (int row = 0; row < block.rows; row += tables.lanes_are_rows ? lanes : 1) {
      const Group group{shift, row, std::min(lanes, tables.lanes_are_rows ? block.rows - row : block.shifts - shift)};
      if (tables.lanes_are_rows) {
        fill_rows(tables, group, re, im, length, points);
      } else {
        fill_shifts(tables, row, arranged_re, arranged_im, points);
      }
      transform(points, block.size, tables.twiddles.data(), 1);
      keep_best(tables, group, points, cells);
    }
  }
}

}  // namespace act::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace act::detail {

HWY_EXPORT(scan);

void scan_block(const BlockTables& tables, const float* re, const float* im, int length, float* scratch,
                Candidate* cells) {
  HWY_DYNAMIC_DISPATCH(scan)(tables, re, im, length, scratch, cells);
}

}  // namespace act::detail
#endif
