#pragma once

#include <act/backends.hpp>
#include <act/error.hpp>

#include <type_traits>

namespace act::detail {

/// A searcher written once for both precisions, and built for one.
template <class Real>
class TypedSearcher : public Searcher {
 public:
  virtual void find(std::span<const Real> residuals, std::span<std::int64_t> best) = 0;

  void search(std::span<const float> residuals, std::span<std::int64_t> best) final { forward(residuals, best); }
  void search(std::span<const double> residuals, std::span<std::int64_t> best) final { forward(residuals, best); }

 private:
  template <class Given>
  void forward(std::span<const Given> residuals, std::span<std::int64_t> best) {
    if constexpr (std::is_same_v<Given, Real>) {
      find(residuals, best);
    } else {
      throw Error("the searcher was built for the other precision");
    }
  }
};

template <template <class> class Kind, class... Arguments>
std::unique_ptr<Searcher> make_searcher(const Options& options, const Arguments&... arguments) {
  if (options.precision == Precision::float32) return std::make_unique<Kind<float>>(arguments...);
  return std::make_unique<Kind<double>>(arguments...);
}

}  // namespace act::detail
