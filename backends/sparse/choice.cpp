#include "backends/sparse/choice.hpp"

#include <algorithm>

#include "backends/host/machine.hpp"
#include "backends/sparse/csr.hpp"
#include "core/dictionary/folded_grid.hpp"
#include "core/dictionary/user_dictionary.hpp"

namespace act::detail {
namespace {

/// Beyond these, a grid is not worth the time or the memory that storing it takes.
constexpr std::size_t most_grid_atoms = std::size_t{1} << 22;
constexpr std::size_t most_grid_bytes = std::size_t{1} << 30;
/// The fused search folds the residual about each centre, which pays only if many atoms share one or they are long.
constexpr std::size_t most_atoms_an_envelope = 64;
constexpr std::size_t most_mean_entries = 128;
/// Under this, `cuda` gains more by refining on the GPU than it loses in the search.
constexpr std::size_t fewest_gpu_entries = std::size_t{1} << 20;

}  // namespace

bool sparse_is_fastest(const Problem& problem, bool on_gpu) {
  const Dictionary& dictionary = *problem.dictionary;
  const std::size_t value_bytes = problem.options.precision == Precision::float32 ? 4 : 8;
  const auto measure = [&] { return measure_csr(dictionary, cut_tolerance({}, problem.options.precision)); };
  if (as_user_dictionary(dictionary) != nullptr) {
    const auto dense =
        static_cast<double>(dictionary.size() * dictionary.values_in({0, dictionary.window()}) * value_bytes);
    return on_gpu || static_cast<double>(measure().bytes(value_bytes)) < 0.75 * dense ||
           2 * dense > static_cast<double>(available_memory());
  }

  const auto* grid = dynamic_cast<const GridDictionary*>(&dictionary);
  // Naming a device is how samples that lie on it are announced, and only `cuda` can read those.
  if (grid == nullptr || grid->size() > most_grid_atoms || !problem.options.devices.empty()) return false;
  const bool folds = !(on_gpu ? centres_to_filter(*grid) : centres_to_fold(*grid)).empty();
  const GridLayout axes = grid->layout().grid;
  if (folds && (on_gpu || std::size_t{axes.frequency.count} * axes.chirp.count > most_atoms_an_envelope)) return false;
  const CsrShape shape = measure();
  if (shape.bytes(value_bytes) > std::min(most_grid_bytes, available_memory() / 4)) return false;
  return on_gpu ? shape.entries >= fewest_gpu_entries : !folds || shape.entries <= most_mean_entries * shape.atoms;
}

}  // namespace act::detail
