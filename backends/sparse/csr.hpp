// A dictionary in compressed sparse rows, as the CPU and the GPU both search it.
#pragma once

#include <act/sparse.hpp>

#include "core/fit/portable.hpp"

namespace act::detail {

/// An atom's rows share their columns, so a free phase makes each entry a complex value. A complex residual is
/// multiplied as I, Q, I, Q, ..., which keeps a short atom's columns together.
struct CsrShape {
  std::size_t atoms = 0;
  std::size_t entries = 0;
  int rows_per_atom = 1;
  int columns = 0;
  int longest = 0;    ///< the most entries in one atom
  bool runs = true;   ///< each atom's columns are consecutive, so only its first is stored
  bool wide = false;  ///< offsets have 64 bits

  [[nodiscard]] std::size_t values() const { return entries * rows_per_atom; }
  [[nodiscard]] std::size_t stored_columns() const { return runs ? atoms : entries; }
  [[nodiscard]] std::size_t bytes(std::size_t value_bytes) const {
    return values() * value_bytes + stored_columns() * sizeof(std::int32_t) + (atoms + 1) * (wide ? 8 : 4);
  }
};

/// Where an atom's entries are. Its values start at first * rows_per_atom, and run one row after the other.
struct Entries {
  std::size_t first;
  int count;
};

/// The arrays, in host or device memory.
template <class Value>
struct CsrView {
  CsrShape shape;
  const void* offsets;
  const std::int32_t* columns;
  const Value* values;

  [[nodiscard]] ACT_HD Entries entries(std::size_t atom) const {
    const auto* wide = static_cast<const std::uint64_t*>(offsets);
    const auto* narrow = static_cast<const std::uint32_t*>(offsets);
    if (shape.wide) return {wide[atom], int(wide[atom + 1] - wide[atom])};
    return {narrow[atom], int(narrow[atom + 1] - narrow[atom])};
  }
};

/// Values, columns and residuals are followed by this many zeros, so that vector code may run past their ends.
inline constexpr std::size_t csr_padding = 16;

/// The settings' tolerance, or the default for the precision. Throws OptionError if it is out of range.
double cut_tolerance(const SparseSettings& settings, Precision precision);

/// What the matrix would be, found without storing it.
CsrShape measure_csr(const Dictionary& dictionary, double tolerance, bool wide_offsets = false);

enum class AtomOrder { as_indexed, by_position };

template <class Real>
class Csr {
 public:
  /// `shape` is what measure_csr gives for that tolerance.
  Csr(const Dictionary& dictionary, const CsrShape& shape, double tolerance, AtomOrder order, int threads);

  [[nodiscard]] const CsrShape& shape() const { return shape_; }
  [[nodiscard]] CsrView<Real> view() const {
    return {shape_, shape_.wide ? static_cast<const void*>(wide_.data()) : narrow_.data(), columns_.data(),
            values_.get()};
  }
  /// The dictionary's index of each stored atom; empty for AtomOrder::as_indexed.
  [[nodiscard]] const std::vector<std::uint32_t>& order() const { return order_; }

 private:
  CsrShape shape_;
  std::vector<std::uint32_t> order_;
  std::vector<std::uint32_t> narrow_;
  std::vector<std::uint64_t> wide_;
  std::vector<std::int32_t> columns_;
  std::unique_ptr<Real[]> values_;
};

}  // namespace act::detail
