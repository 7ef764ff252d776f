#pragma once

#include <act/dictionary.hpp>
#include <act/options.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace act {

struct BackendStatus {
  std::string name;
  std::string description;
  bool available = false;
  std::string detail;  ///< the hardware it would use, or why it cannot run
};

/// Every back end, and whether it can run here.
std::vector<BackendStatus> backends();

/// The part of a back end that a user supplies: the search. Refinement and subtraction then run on the CPU.
class Searcher {
 public:
  virtual ~Searcher() = default;

  /// `residuals` holds best.size() rows of Dictionary::row_length(). Writes the index of each one's highest-scoring
  /// atom, the lowest on a tie. Only the overload for Options::precision is called.
  virtual void search(std::span<const float> residuals, std::span<std::int64_t> best) = 0;
  virtual void search(std::span<const double> residuals, std::span<std::int64_t> best) = 0;

  /// How many residuals one search should take when Options::batch is 0.
  [[nodiscard]] virtual std::size_t preferred_batch() const { return 64; }
};

/// The dictionary outlives the searcher. The options are resolved.
using SearcherFactory = std::function<std::unique_ptr<Searcher>(const Dictionary&, const Options&)>;

/// Makes `name` a valid Options::backend. Throws OptionError if it is taken. Any thread may call it.
void register_backend(const std::string& name, const std::string& description, SearcherFactory factory);

}  // namespace act
