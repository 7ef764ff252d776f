// Which channels of a source are fitted, and with what options.
#pragma once

#include "app/transform_settings.hpp"
#include "data/results/result_file.hpp"
#include "data/source.hpp"

#include <string>
#include <vector>

namespace act::app {

/// The channels to fit, with name, unit, rate, window and first sample. Unless the user named them, channels whose
/// rate the options do not suit are left out, each with a line added to `warnings`.
std::vector<data::ResultChannel> choose_channels(const data::SourceInfo& source, const TransformSettings& settings,
                                                 std::vector<std::string>& warnings);

Options options_for(const data::ResultChannel& channel, const TransformSettings& settings);

/// Throws the current act::Error again, of the same kind, led by "SUBJECT: ".
[[noreturn]] void rethrow_about(const std::string& subject);

}  // namespace act::app
