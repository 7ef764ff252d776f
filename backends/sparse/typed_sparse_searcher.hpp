#pragma once

#include <act/error.hpp>
#include <act/sparse.hpp>

#include <algorithm>
#include <type_traits>

#include "backends/sparse/csr.hpp"

namespace act::detail {

/// What the CPU's searcher and the GPU's share: they are built for one precision, and take residuals as CsrShape says.
template <class Real>
class TypedSparseSearcher : public SparseSearcher {
 public:
  TypedSparseSearcher(const Dictionary& dictionary, std::size_t most_at_once)
      : window_(dictionary.window()),
        length_(dictionary.row_length()),
        rows_(dictionary.size() * dictionary.rows_per_atom()),
        most_at_once_(most_at_once) {}

  void search(std::span<const float> residuals, std::span<std::int64_t> best) final { forward(residuals, best); }
  void search(std::span<const double> residuals, std::span<std::int64_t> best) final { forward(residuals, best); }
  void multiply(std::span<const float> residuals, std::span<float> products) final { forward(residuals, products); }
  void multiply(std::span<const double> residuals, std::span<double> products) final { forward(residuals, products); }

 protected:
  /// The residuals are followed by csr_padding zeros. Either `best` or `products` is null.
  virtual void run(const Real* residuals, std::size_t count, std::int64_t* best, Real* products) = 0;

 private:
  template <class Given, class Out>
  void forward(std::span<const Given> residuals, std::span<Out> out) {
    if constexpr (std::is_same_v<Given, Real>) {
      const std::size_t count = residuals.size() / length_;
      if (residuals.size() % length_ != 0 || out.size() != count * (std::is_same_v<Out, Real> ? rows_ : 1)) {
        throw Error("the residuals are not whole rows of the dictionary's length, or the output does not match them");
      }
      for (std::size_t first = 0; first < count; first += most_at_once_) {
        const std::size_t part = std::min(most_at_once_, count - first);
        stage(residuals.subspan(first * length_, part * length_));
        if constexpr (std::is_same_v<Out, Real>) {
          run(staged_.data(), part, nullptr, &out[first * rows_]);
        } else {
          run(staged_.data(), part, &out[first], nullptr);
        }
      }
    } else {
      throw Error("the searcher was built for the other precision");
    }
  }

  void stage(std::span<const Real> residuals) {
    staged_.assign(residuals.begin(), residuals.end());
    staged_.resize(residuals.size() + csr_padding);
    for (std::size_t first = 0; length_ > window_ && first < residuals.size(); first += length_) {
      for (std::size_t n = 0; n < window_; ++n) {
        staged_[first + 2 * n] = residuals[first + n];
        staged_[first + 2 * n + 1] = residuals[first + window_ + n];
      }
    }
  }

  std::size_t window_;
  std::size_t length_;
  std::size_t rows_;
  std::size_t most_at_once_;
  std::vector<Real> staged_;
};

}  // namespace act::detail
