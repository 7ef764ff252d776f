#include "backends/sparse/csr_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/sparse/csr_kernels.cpp"
#include <hwy/foreach_target.h>
// Highway requires that its other headers follow that one.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace act::detail::HWY_NAMESPACE::csr {
namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
using Tag = hn::CappedTag<Real, csr_padding>;
template <class Real>
using Vector = hn::Vec<Tag<Real>>;
template <class Real>
inline constexpr int lanes = hn::MaxLanes(Tag<Real>());

/// Under this many entries, adding up a vector's lanes costs more than the vector saves.
constexpr int shortest_vector_row = 5;

template <class Real>
HWY_INLINE Vector<Real> gather(const Real* residual, const std::int32_t* columns) {
  const hn::Rebind<std::int32_t, Tag<Real>> narrow;
  if constexpr (sizeof(Real) == 4) {
    return hn::GatherIndex(Tag<Real>(), residual, hn::LoadU(narrow, columns));
  } else {
    return hn::GatherIndex(Tag<Real>(), residual,
                           hn::PromoteTo(hn::RebindToSigned<Tag<Real>>(), hn::LoadU(narrow, columns)));
  }
}

template <class Real, int rows, bool runs>
HWY_INLINE void multiply_atom(const CsrView<Real>& matrix, std::size_t atom, const Real* residual, Real (&out)[rows]) {
  const Tag<Real> d;
  const auto [first, count] = matrix.entries(atom);
  const Real* values = matrix.values + first * rows;
  const std::int32_t* columns = matrix.columns + (runs ? atom : first);
  if constexpr (runs) residual += *columns;
  if (count < shortest_vector_row) {
    for (int i = 0; i < count; ++i) {
      for (int r = 0; r < rows; ++r) out[r] += values[r * count + i] * residual[runs ? i : columns[i]];
    }
    return;
  }
  Vector<Real> even[rows], odd[rows];
  for (int r = 0; r < rows; ++r) even[r] = odd[r] = hn::Zero(d);
  int i = 0;
  for (; i + 2 * lanes<Real> <= count; i += 2 * lanes<Real>) {
    const int j = i + lanes<Real>;
    const auto x = runs ? hn::LoadU(d, residual + i) : gather(residual, columns + i);
    const auto y = runs ? hn::LoadU(d, residual + j) : gather(residual, columns + j);
    for (int r = 0; r < rows; ++r) {
      even[r] = hn::MulAdd(hn::LoadU(d, values + r * count + i), x, even[r]);
      odd[r] = hn::MulAdd(hn::LoadU(d, values + r * count + j), y, odd[r]);
    }
  }
  for (; i < count; i += lanes<Real>) {
    const auto all = runs ? hn::LoadU(d, residual + i) : gather(residual, columns + i);
    const auto x = hn::IfThenElseZero(hn::FirstN(d, count - i), all);
    for (int r = 0; r < rows; ++r) even[r] = hn::MulAdd(hn::LoadU(d, values + r * count + i), x, even[r]);
  }
  for (int r = 0; r < rows; ++r) out[r] = hn::GetLane(hn::SumOfLanes(d, even[r] + odd[r]));
}

template <class Real, int rows, bool runs>
void single_of(const CsrTask<Real> task) {
  Best<Real> best;
  for (std::size_t atom = task.first; atom < task.last; ++atom) {
    Real products[rows] = {};
    multiply_atom<Real, rows, runs>(task.matrix, atom, task.residuals, products);
    Real score = 0;
    for (int r = 0; r < rows; ++r) {
      score += square(products[r]);
      if (task.products != nullptr) task.products[atom * rows + r] = products[r];
    }
    if (HWY_UNLIKELY(score > best.score)) best = {score, atom};
  }
  *task.best = best;
}

template <class Real>
void single(const CsrTask<Real>& task) {
  const CsrShape& shape = task.matrix.shape;
  if (shape.rows_per_atom == 1) return shape.runs ? single_of<Real, 1, true>(task) : single_of<Real, 1, false>(task);
  shape.runs ? single_of<Real, 2, true>(task) : single_of<Real, 2, false>(task);
}

template <class Real>
HWY_NOINLINE void store_products(const CsrTask<Real>& task, std::size_t row, int first, Vector<Real> products) {
  const std::size_t rows = task.matrix.shape.atoms * task.matrix.shape.rows_per_atom;
  Real stored[lanes<Real>];
  hn::StoreU(products, Tag<Real>(), stored);
  for (int w = first; w < smaller(task.count, first + lanes<Real>); ++w)
    task.products[w * rows + row] = stored[w - first];
}

template <class Real, int rows, int vectors>
void tile_of(const CsrTask<Real>& task) {
  constexpr int width = vectors * lanes<Real>;
  const Tag<Real> d;
  const CsrView<Real> matrix = task.matrix;
  Vector<Real> top[vectors], place[vectors];
  for (int v = 0; v < vectors; ++v) top[v] = hn::Set(d, -1), place[v] = hn::Zero(d);

  for (std::size_t atom = task.first; atom < task.last; ++atom) {
    const auto [first, count] = matrix.entries(atom);
    const Real* values = matrix.values + first * rows;
    Vector<Real> sums[rows * vectors];
    for (Vector<Real>& sum : sums) sum = hn::Zero(d);
    for (int i = 0; i < count; ++i) {
      const std::size_t column = matrix.shape.runs ? matrix.columns[atom] + i : matrix.columns[first + i];
#pragma GCC unroll 8
      for (int s = 0; s < rows * vectors; ++s) {
        const auto x = hn::Load(d, task.residuals + column * width + s / rows * lanes<Real>);
        sums[s] = hn::MulAdd(hn::Set(d, values[s % rows * count + i]), x, sums[s]);
      }
    }
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) {
      auto score = hn::Zero(d);
#pragma GCC unroll 2
      for (int r = 0; r < rows; ++r) {
        score = hn::MulAdd(sums[v * rows + r], sums[v * rows + r], score);
        if (HWY_UNLIKELY(task.products != nullptr))
          store_products(task, atom * rows + r, v * lanes<Real>, sums[v * rows + r]);
      }
      const auto better = score > top[v];
      top[v] = hn::IfThenElse(better, score, top[v]);
      place[v] = hn::IfThenElse(better, hn::Set(d, static_cast<Real>(static_cast<int>(atom - task.first))), place[v]);
    }
  }

  Real scores[width], places[width];
  for (int v = 0; v < vectors; ++v) {
    hn::StoreU(top[v], d, scores + v * lanes<Real>);
    hn::StoreU(place[v], d, places + v * lanes<Real>);
  }
  for (int w = 0; w < task.count; ++w) task.best[w] = {scores[w], task.first + static_cast<std::size_t>(places[w])};
}

template <class Real, int vectors>
void tile(const CsrTask<Real>& task) {
  task.matrix.shape.rows_per_atom == 1 ? tile_of<Real, 1, vectors>(task) : tile_of<Real, 2, vectors>(task);
}

template <class Real>
CsrKernels<Real> kernels() {
  return {lanes<Real>, &single<Real>, &tile<Real, 1>, &tile<Real, vectors_in_wide_tile>};
}

}  // namespace act::detail::HWY_NAMESPACE::csr

namespace act::detail::HWY_NAMESPACE {

void fill_csr_singles(CsrKernels<float>* out) { *out = csr::kernels<float>(); }
void fill_csr_doubles(CsrKernels<double>* out) { *out = csr::kernels<double>(); }

}  // namespace act::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace act::detail {

HWY_EXPORT(fill_csr_singles);
HWY_EXPORT(fill_csr_doubles);

void choose_csr_kernels(CsrKernels<float>& kernels) { HWY_DYNAMIC_DISPATCH(fill_csr_singles)(&kernels); }
void choose_csr_kernels(CsrKernels<double>& kernels) { HWY_DYNAMIC_DISPATCH(fill_csr_doubles)(&kernels); }

}  // namespace act::detail
#endif
