#include "app/channel_choice.hpp"

#include "app/excerpt.hpp"

#include <act/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace act::app {
namespace {

/// "radar I" and "radar Q" make "radar"; other pairs keep both names.
std::string pair_name(const std::string& i, const std::string& q) {
  const std::size_t stem = i.size() - std::min<std::size_t>(i.size(), 2);
  const bool marked = stem > 0 && (i[stem] == ' ' || i[stem] == '_' || i[stem] == '.') && i.back() == 'I';
  return marked && q == i.substr(0, stem + 1) + "Q" ? i.substr(0, stem) : i + "+" + q;
}

std::vector<data::ResultChannel> describe_channels(const data::SourceInfo& source, const TransformSettings& settings) {
  const std::vector<std::size_t> chosen = data::select_channels(source, settings.channels);
  const bool is_complex = source.is_complex || settings.iq;
  if (is_complex && chosen.size() % 2 != 0) {
    throw OptionError(fmt::format("{}: --iq needs channels in pairs, not {}; name I and Q with --channels", source.name,
                                  chosen.size()));
  }
  std::vector<data::ResultChannel> channels;
  std::set<std::string> names;
  for (std::size_t i = 0; i < chosen.size(); i += is_complex ? 2 : 1) {
    const data::ChannelInfo& first = source.channels[chosen[i]];
    if (!(first.rate > 0)) throw Error(source.name + ": the file does not state its sample rate; give --rate");
    data::ResultChannel& channel = channels.emplace_back();
    channel.name = first.name;
    channel.unit = first.unit;
    channel.rate = first.rate;
    channel.is_complex = is_complex;
    channel.source_channels = {chosen[i]};
    channel.first_sample = sample_at(settings.start, first.rate);
    if (is_complex) {
      const data::ChannelInfo& second = source.channels[chosen[i + 1]];
      if (second.rate != first.rate) {
        throw OptionError(fmt::format("{}: --iq cannot pair '{}' at {} Hz with '{}' at {} Hz; choose with --channels",
                                      source.name, first.name, first.rate, second.name, second.rate));
      }
      channel.name = pair_name(first.name, second.name);
      channel.source_channels.push_back(chosen[i + 1]);
    }
    while (!names.insert(channel.name).second) channel.name += "'";
  }
  return channels;
}

/// 0 leaves the choice to the library.
std::size_t wanted_window(const TransformSettings& settings, double rate, double fastest) {
  if (!settings.window_seconds) return settings.options.window;
  const auto samples = static_cast<std::size_t>(std::clamp(std::round(*settings.window_seconds * rate), 1.0, 1e15));
  // A time chosen for the fast channels should not shut out a slow one beside them.
  return rate < fastest ? std::max(samples, min_window) : samples;
}

}  // namespace

Options options_for(const data::ResultChannel& channel, const TransformSettings& settings) {
  Options options = settings.options;
  options.rate = channel.rate;
  options.complex = channel.is_complex;
  options.window = channel.window;
  options.keep_residual = false;
  if (settings.dictionary_file) settings.dictionary_file->apply(settings, options);
  return options;
}

std::vector<data::ResultChannel> choose_channels(const data::SourceInfo& source, const TransformSettings& settings,
                                                 std::vector<std::string>& warnings) {
  std::vector<data::ResultChannel> candidates = describe_channels(source, settings);
  double fastest = 0;
  for (const data::ResultChannel& channel : candidates) fastest = std::max(fastest, channel.rate);

  std::vector<data::ResultChannel> channels;
  for (data::ResultChannel& channel : candidates) {
    channel.window = wanted_window(settings, channel.rate, fastest);
    try {
      channel.window = resolved(options_for(channel, settings)).window;
      channels.push_back(channel);
    } catch (const OptionError& error) {
      if (channel.rate == fastest) rethrow_about(source.name);
      if (!settings.channels.empty()) rethrow_about(source.name + ": channel '" + channel.name + "'");
      warnings.push_back(fmt::format("channel '{}' is left out: {}", channel.name, error.what()));
    }
  }
  return channels;
}

void rethrow_about(const std::string& subject) {
  try {
    throw;
  } catch (const OptionError& error) {
    throw OptionError(subject + ": " + error.what());
  } catch (const Error& error) {
    throw Error(subject + ": " + error.what());
  }
}

}  // namespace act::app
