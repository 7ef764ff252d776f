// What the flags of `act transform` ask for; `act batch` takes the same ones.
#pragma once

#include "app/dictionary_flag.hpp"
#include "app/flags.hpp"
#include "data/source.hpp"

#include <act/options.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace act::app {

struct TransformSettings {
  data::ReadOptions read;
  std::vector<std::string> channels;  ///< empty takes every signal channel
  bool iq = false;                    ///< the chosen channels are pairs: I, then Q
  double start = 0;                   ///< s
  std::optional<double> duration;     ///< s
  std::optional<double> window_seconds;
  std::string dictionary;                           ///< the path of --dictionary
  std::shared_ptr<DictionaryFlag> dictionary_file;  ///< null without that flag
  Options options;                                  ///< each channel supplies `rate` and `complex`

  /// Each flag that was given, with its value, in the words of a shell; by its long name.
  std::map<std::string, std::string> given;

  /// `given` as one line, such as "--order 5 --whiten": equal for equal flags in any order.
  [[nodiscard]] std::string flags() const;
};

/// Every flag of `act transform` but INPUT, -o and --quiet.
void declare_transform_flags(Flags& flags, TransformSettings& settings);

/// The inverse of TransformSettings::flags(). Throws OptionError.
TransformSettings parse_transform_flags(const std::string& line);

}  // namespace act::app
