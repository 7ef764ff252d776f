// The normal equations of a joint fit: their room, and how they are formed and solved.
#pragma once

#include "core/fit/sample_loops.hpp"

namespace act::detail {

inline constexpr int parameters_per_atom = 6;
inline constexpr int max_joint_atoms = 16;
inline constexpr int max_joint_rows = parameters_per_atom * max_joint_atoms + 1;  // the last is the residual
inline constexpr int system_stride = (max_joint_rows + 15) / 16 * 16;
inline constexpr int jacobian_samples = 256;

/// What every step reads again and again.
template <class Real>
struct JointNotes {
  Real diagonal[max_joint_rows];  ///< and the right side, of the damped equations
  Real pull[max_joint_rows];
  Real step[max_joint_rows];
  Component<Real> current[max_joint_atoms];
  Component<Real> trial[max_joint_atoms];
  int members[max_joint_atoms];
};

template <class Real>
struct alignas(64) JointWorkspace {
  Real jacobian[max_joint_rows * jacobian_samples];
  Real gram[max_joint_rows * system_stride];    ///< J J', whose last column is J times the residual
  Real system[max_joint_rows * system_stride];  ///< the damped copy that elimination destroys
  JointNotes<Real> notes;
  Component<Real> group[max_joint_atoms];  ///< copies of a view's atoms, and their places there
  int places[max_joint_atoms];
};

/// A stretch of one plane of the residual. The imaginary plane is the real part of -i times the atom.
template <class Real>
struct PlanePart {
  Complex<Real> plane;  ///< 1 or -i
  int first;
  int count;
};

/// The atom's derivatives at one sample: by its amplitude's two parts and by the four moves.
template <class Real>
ACT_HD void derivatives_at(const Component<Real>& atom, Complex<Real> plane, int n, Real (&out)[parameters_per_atom]) {
  const Real u = Real(n) - atom.shape.time;
  const Real v = u / atom.shape.width;
  const Complex<Real> g = plane * atom.shape.carrier(u) * (std::abs(v) < reach<Real> ? bell(v * v) : 0);
  const Complex<Real> value = atom.amplitude * g;
  out[0] = g.re;
  out[1] = -g.im;
  out[2] = value.re * v;
  out[3] = -value.im * v;
  out[4] = out[2] * v;
  out[5] = out[3] * v;
}

/// Six rows of those.
template <class Real, class Team>
ACT_HD void derivative_samples(const Team& team, const Component<Real>& atom, const PlanePart<Real>& tile,
                               Real* jacobian) {
  for (int n = team.rank(); n < tile.count; n += Team::size()) {
    Real rows[parameters_per_atom];
    derivatives_at(atom, tile.plane, tile.first + n, rows);
    ACT_UNROLL
    for (int k = 0; k < parameters_per_atom; ++k) jacobian[k * jacobian_samples + n] = rows[k];
  }
}

/// This thread's share of the inner products of an atom's six rows with `columns` others, over `range`.
template <int columns, class Real, class Team>
ACT_HD void partial_products(const Team& team, const Real* rows, const Real* others, Support range,
                             Real (&totals)[parameters_per_atom * columns]) {
  ACT_KEEP_LOOP
  for (int n = range.first + team.rank(); n < range.last; n += Team::size()) {
    ACT_UNROLL
    for (int k = 0; k < parameters_per_atom * columns; ++k) {
      totals[k] += rows[k / columns * jacobian_samples + n] * others[k % columns * jacobian_samples + n];
    }
  }
}

/// Fills the upper triangle of work.gram for `count` atoms, which lie within `covered`.
template <class Real, class Team>
ACT_HD void gram_by_tiles(const Team& team, const Component<Real>* atoms, int count, const Residual<Real>& residual,
                          Support covered, JointWorkspace<Real>& work) {
  const auto rows_of = [&](int m) { return work.jacobian + parameters_per_atom * m * jacobian_samples; };
  for (int i = team.rank(); i < (parameters_per_atom * count + 1) * system_stride; i += Team::size()) work.gram[i] = 0;
  for (int plane = 0; plane < (residual.im == nullptr ? 1 : 2); ++plane) {
    for (int first = covered.first; first < covered.last; first += jacobian_samples) {
      const int length = smaller(int{jacobian_samples}, covered.last - first);
      // The tile's samples in which an atom's derivatives matter. They begin with a whole vector.
      const auto within = [&](int m) {
        const Support range = m < count ? support(atoms[m].shape, residual.length) : covered;
        if (range.first >= first + length) return Support{0, 0};
        return Support{clamped(range.first - first, 0, length) / 16 * 16, clamped(range.last - first, 0, length)};
      };
      team.sync();
      for (int m = team.part_number(); m < count; m += Team::parts()) {
        const Support own = within(m);
        team.part().derivatives(atoms[m], {{Real(1 - plane), Real(-plane)}, first + own.first, own.last - own.first},
                                rows_of(m) + own.first);
      }
      for (int n = team.rank(); n < jacobian_samples; n += Team::size())
        rows_of(count)[n] = n < length ? (plane == 0 ? residual.re : residual.im)[first + n] : 0;
      team.sync();
      // Each part of the team takes pairs of atoms in turn, and each atom with the residual.
      ACT_KEEP_LOOP
      for (int pair = team.part_number(); pair < count * (count + 3) / 2; pair += Team::parts()) {
        int a = 0;
        int b = pair;
        for (; b > count; b -= count - a + 1) ++a;
        const Support range{larger(within(a).first, within(b).first), smaller(within(a).last, within(b).last)};
        if (range.first >= range.last) continue;
        team.part().products(rows_of(a), rows_of(b), b < count ? parameters_per_atom : 1, range,
                             work.gram + parameters_per_atom * (a * system_stride + b));
      }
    }
  }
  team.sync();
}

/// One step of Gaussian elimination on the upper triangle of `n` equations, whose right side is column n.
template <class Real>
void eliminate_rows(Real* system, int n, int pivot) {
  const Real* pivot_row = system + pivot * system_stride;
  for (int i = pivot + 1; i < n; ++i) {
    const Real factor = pivot_row[i] / pivot_row[pivot];
    for (int k = i; k <= n; ++k) system[i * system_stride + k] -= factor * pivot_row[k];
  }
}

/// Fills notes.step, by one thread and steps like that one. False if rounding has made the system indefinite.
template <class Real>
bool solve_by_elimination(JointWorkspace<Real>& work, JointNotes<Real>& notes, int n,
                          void (*eliminate)(Real*, int, int)) {
  const auto at = [&](int row, int column) -> Real& { return work.system[row * system_stride + column]; };
  std::memcpy(work.system, work.gram, n * system_stride * sizeof(Real));
  for (int i = 0; i < n; ++i) {
    at(i, i) = notes.diagonal[i];
    at(i, n) = notes.pull[i];
  }
  for (int j = 0; j < n; ++j) {
    if (!(at(j, j) > 0)) return false;
    eliminate(work.system, n, j);
  }
  for (int j = n - 1; j >= 0; --j) {
    notes.step[j] = at(j, n) / at(j, j);
    for (int i = 0; i < j; ++i) at(i, n) -= at(i, j) * notes.step[j];
  }
  return true;
}

}  // namespace act::detail
