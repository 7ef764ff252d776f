#include <act/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "data/source.hpp"
#include "data/text.hpp"

namespace act::data {
namespace {

[[noreturn]] void refuse(const SourceInfo& info, const std::string& cause) {
  constexpr std::size_t most = 12;
  std::string names;
  for (std::size_t i = 0; i < std::min(info.channels.size(), most); ++i)
    names += (i > 0 ? ", " : "") + info.channels[i].name;
  throw OptionError(fmt::format("{}: {}; --channels takes 1 to {} or a name: {}{}", printable(info.name), cause,
                                info.channels.size(), names,
                                info.channels.size() > most ? ", ... (see 'act info')" : ""));
}

/// An exact name comes before a number, and a number before a name in other capitals.
std::size_t find_channel(const SourceInfo& info, std::string_view wanted) {
  const auto& channels = info.channels;
  const std::string name = printable(trim(wanted));
  for (std::size_t i = 0; i < channels.size(); ++i) {
    if (channels[i].name == name) return i;
  }
  std::size_t number = 0;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data(), end, number).ptr == end && number >= 1 && number <= channels.size())
    return number - 1;

  const std::string lower = lowercase(name);
  const auto matches = [&](const ChannelInfo& channel) {
    return lowercase(channel.name) == lower || lowercase(channel.label) == lower;
  };
  const auto count = std::count_if(channels.begin(), channels.end(), matches);
  if (count != 1) refuse(info, (count == 0 ? "no channel is called " : "several channels are called ") + excerpt(name));
  return std::find_if(channels.begin(), channels.end(), matches) - channels.begin();
}

}  // namespace

std::vector<std::size_t> select_channels(const SourceInfo& info, std::span<const std::string> wanted) {
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; wanted.empty() && i < info.channels.size(); ++i) {
    if (info.channels[i].is_signal) chosen.push_back(i);
  }
  for (const std::string& name : wanted) {
    std::size_t index = find_channel(info, name);
    if (info.is_complex) index -= index % 2;
    if (std::find(chosen.begin(), chosen.end(), index) != chosen.end()) continue;
    chosen.push_back(index);
    if (info.is_complex) chosen.push_back(index + 1);
  }
  if (chosen.empty()) refuse(info, "no channel looks like a signal");
  return chosen;
}

}  // namespace act::data
