// A user's own atoms, searches of dictionaries stored as sparse matrices, and sparse codes.
#pragma once

#include <act/atom.hpp>
#include <act/backends.hpp>
#include <act/dictionary.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace act {

/// Compressed sparse rows, as SciPy lays them out. Row r holds the entries from offsets[r] up to offsets[r + 1].
struct SparseMatrix {
  std::size_t columns = 0;
  bool complex = false;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> indices;  ///< each entry's column, in any order; entries in one place add up
  std::vector<double> values;         ///< one an entry, or I, Q, I, Q, ... if complex; empty makes every entry 1

  [[nodiscard]] std::size_t rows() const { return offsets.empty() ? 0 : offsets.size() - 1; }
};

/// For Options::dictionary: each row is an atom as long as the window, at any scale. Such atoms have no shape, so a
/// result's Atom holds only `index` and the row's coefficient, amplitude * exp(i phase). Throws Error, naming the row,
/// for an index out of range and for an atom that is zero or not finite.
std::shared_ptr<const Dictionary> make_user_dictionary(SparseMatrix atoms);

/// A user's atoms as they were given, or chirplets cut where their envelope falls under `tolerance` of its peak.
/// An atom of two rows for a real signal comes back complex, as the first row plus i times the second.
SparseMatrix to_sparse(const Dictionary& dictionary, double tolerance = 1e-6);

/// As add_atoms in atom.hpp, for a result of any dictionary. Throws Error for an atom that cannot be of this one.
void add_atoms(const Dictionary& dictionary, std::span<const Atom> atoms, double rate, std::span<double> signal,
               std::int64_t first_sample = 0);
void add_atoms(const Dictionary& dictionary, std::span<const Atom> atoms, double rate,
               std::span<std::complex<double>> signal, std::int64_t first_sample = 0);

/// How a GPU multiplies. A search rescores in Options::precision whatever comes within the rounding error of the best,
/// so this changes its speed and never its answer.
enum class SparseValues {
  automatic,  ///< Options::precision for a few windows, float16 on tensor cores for more
  exact,      ///< Options::precision throughout; with `automatic`, the only choice on the CPU
  tf32,       ///< Options::precision for a few windows, TF32 on tensor cores for more
  float16,    ///< throughout, and on tensor cores for more than a few windows; single precision only
  bfloat16,   ///< throughout; single precision only
};

/// Set members by name: later releases add more at the end.
struct SparseSettings {
  int device = -1;  ///< a GPU, or -1 for the CPU
  SparseValues values = SparseValues::automatic;
  double tolerance = 0;       ///< of an atom's peak, under which it is cut; 0 takes 1e-6, or 1e-14 in double precision
  bool wide_offsets = false;  ///< 64-bit offsets, even where 32 bits would do
};

class SparseSearcher : public Searcher {
 public:
  /// For each residual in turn, writes its product with every row of every atom. Only the overload for
  /// Options::precision may be called.
  virtual void multiply(std::span<const float> residuals, std::span<float> products) = 0;
  virtual void multiply(std::span<const double> residuals, std::span<double> products) = 0;
};

/// The search of the `sparse` and `cuda-sparse` back ends. Of the options it reads `precision`, `threads` and `batch`.
std::unique_ptr<SparseSearcher> make_sparse_searcher(const Dictionary& dictionary, const Options& options,
                                                     const SparseSettings& settings = {});

/// signals = codes * atoms, and that product's two adjoints, in double precision.
///
/// `codes` has a row for each signal and a column for each atom: a list of (index, coefficient), or of indices alone.
/// Signals are dense and follow one another. With complex atoms everything is complex, as I, Q, I, Q, ...
/// One thread at a time may use a coder.
class SparseCoder {
 public:
  /// `device` is a GPU, or -1 for the CPU. Entries that are zero are kept, so that they get a gradient.
  explicit SparseCoder(SparseMatrix atoms, int device = -1);
  SparseCoder(SparseCoder&&) noexcept;
  SparseCoder& operator=(SparseCoder&&) noexcept;
  ~SparseCoder();

  [[nodiscard]] std::vector<double> synthesize(const SparseMatrix& codes);
  /// The adjoint in the coefficients: for each entry of `codes`, the product of its atom's conjugate and its signal.
  [[nodiscard]] std::vector<double> correlate(const SparseMatrix& codes, std::span<const double> signals);
  /// The adjoint in the atoms, with a value for each of their entries. Given the signals' errors, it is the gradient
  /// that learning a dictionary needs.
  [[nodiscard]] std::vector<double> scatter(const SparseMatrix& codes, std::span<const double> signals);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace act
