#include "core/chirplet_dictionary.hpp"

namespace act {

std::shared_ptr<const Dictionary> make_dictionary(const Options& options) {
  const Options full = resolved(options);
  if (full.dictionary) return full.dictionary;
  if (full.grid) return std::make_shared<detail::GridDictionary>(full);
  return std::make_shared<detail::AutomaticDictionary>(full);
}

}  // namespace act
