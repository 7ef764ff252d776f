#include "backends/cpu/grid_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/grid_kernels.cpp"
#include <hwy/foreach_target.h>
// Highway requires that its other headers follow that one.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace act::detail::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

/// As many rows of three vectors as the registers hold.
constexpr int rows_at_once = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 8 : 4;

template <class Real>
HWY_NOINLINE void multiply(const Real* parts, const Real* factors, int length, Real* out) {
  const hn::CappedTag<Real, 16> d;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  for (int column = 0; column < tile_columns; column += 3 * lanes) {
    for (int row = 0; row < tile_rows; row += rows_at_once) {
      hn::Vec<decltype(d)> sums[rows_at_once][3];
#pragma GCC unroll 24
      for (int i = 0; i < rows_at_once * 3; ++i) sums[i / 3][i % 3] = hn::Zero(d);
      for (int u = 0; u < length; ++u) {
        const Real* factor = factors + u * tile_columns + column;
        const auto first = hn::Load(d, factor), second = hn::Load(d, factor + lanes),
                   third = hn::Load(d, factor + 2 * lanes);
#pragma GCC unroll 8
        for (int r = 0; r < rows_at_once; ++r) {
          const auto part = hn::Set(d, parts[u * tile_rows + row + r]);
          sums[r][0] = hn::MulAdd(part, first, sums[r][0]);
          sums[r][1] = hn::MulAdd(part, second, sums[r][1]);
          sums[r][2] = hn::MulAdd(part, third, sums[r][2]);
        }
      }
#pragma GCC unroll 24
      for (int i = 0; i < rows_at_once * 3; ++i) {
        hn::Store(sums[i / 3][i % 3], d, out + (row + i / 3) * tile_columns + column + i % 3 * lanes);
      }
    }
  }
}

template <class Real>
Real score(const GridTile<Real>& tile, Real* scores) {
  const hn::CappedTag<Real, 16> d;
  HWY_ALIGN Real products[4][tile_rows * tile_columns];
  for (int p = 0; p < tile.products; ++p) {
    const bool odd = takes_odd_part(p);
    multiply(odd ? tile.odd : tile.even, tile.factors + p * tile.product_stride,
             odd ? tile.lengths.before : tile.lengths.after, products[p]);
  }
  auto best = hn::Zero(d);
  for (int line = 0; line < 2 * tile_rows; ++line) {
    const auto sign = hn::Set(d, Real(line % 2 == 0 ? 1 : -1));
    for (int column = 0; column < tile_columns; column += static_cast<int>(hn::Lanes(d))) {
      const int at = line / 2 * tile_columns + column;
      const Real* weights = tile.weights + line * (tile.products - 1) * tile_columns + column;
      const auto re = hn::NegMulAdd(sign, hn::Load(d, products[1] + at), hn::Load(d, products[0] + at));
      const auto cosine = re * hn::Load(d, weights);
      auto value = cosine * cosine;
      if (tile.products == 4) {
        const auto im = hn::MulAdd(sign, hn::Load(d, products[3] + at), hn::Load(d, products[2] + at));
        const auto sine =
            hn::MulAdd(re, hn::Load(d, weights + tile_columns), im * hn::Load(d, weights + 2 * tile_columns));
        value = hn::MulAdd(sine, sine, value);
      }
      hn::StoreU(value, d, scores + line * tile_columns + column);
      best = hn::Max(best, value);
    }
  }
  return hn::GetLane(hn::MaxOfLanes(d, best));
}

}  // namespace

float score_singles(const GridTile<float>& tile, float* scores) { return score(tile, scores); }
double score_doubles(const GridTile<double>& tile, double* scores) { return score(tile, scores); }

}  // namespace act::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace act::detail {

HWY_EXPORT(score_singles);
HWY_EXPORT(score_doubles);

float score_tile(const GridTile<float>& tile, float* scores) {
  return HWY_DYNAMIC_DISPATCH(score_singles)(tile, scores);
}
double score_tile(const GridTile<double>& tile, double* scores) {
  return HWY_DYNAMIC_DISPATCH(score_doubles)(tile, scores);
}

}  // namespace act::detail
#endif
