// The file that --dictionary names.
#pragma once

#include <act/options.hpp>

#include <mutex>
#include <optional>
#include <string>

namespace act::app {

struct TransformSettings;

/// It is read once, when first needed. Any thread may use it.
class DictionaryFlag {
 public:
  explicit DictionaryFlag(std::string path) : path_(std::move(path)) {}

  /// As data::load_dictionary returns it.
  const Options& saved();
  /// Of a user's atoms; none for chirplets.
  std::optional<std::string> digest();

  /// Makes a channel's options search this dictionary. Throws OptionError if the channel or a flag contradicts it.
  void apply(const TransformSettings& settings, Options& options);

 private:
  std::string path_;
  std::mutex mutex_;
  std::optional<Options> saved_;
  std::optional<std::string> digest_;
};

}  // namespace act::app
