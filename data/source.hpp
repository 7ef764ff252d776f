// The one streaming interface behind every signal file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace act::data {

/// What the user says about a file.
struct ReadOptions {
  std::optional<double> rate;  ///< --rate: supplies or replaces the file's rate
};

struct ChannelInfo {
  std::string name;                     ///< valid UTF-8, unique in the file
  std::string unit;                     ///< empty when the file names none
  double rate = 0;                      ///< 0 when neither the file nor the user gives one
  std::optional<std::uint64_t> length;  ///< samples that read() yields, gaps included; empty when not known ahead
  bool is_signal = true;                ///< false for time, index, marker, motion and status channels
};

struct SourceInfo {
  std::string name;  ///< the path as given, or "-"
  std::string format;
  std::vector<ChannelInfo> channels;
  bool is_complex = false;            ///< channels come in pairs: I, then Q
  std::vector<std::string> warnings;  ///< may grow while reading
};

class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual const SourceInfo& info() const = 0;

  /// Replaces blocks[i] with the next samples of channels[i], in physical units, NaN where there is a gap.
  /// Blocks are of bounded size and cover about the same time. Pass the same channels on every call.
  /// Returns false, with empty blocks, at the end.
  virtual bool read(std::span<const std::size_t> channels, std::vector<std::vector<double>>& blocks) = 0;
};

/// Opens a file by its content, or standard input for "-". Throws act::Error naming the file and the cause.
std::unique_ptr<Source> open_source(const std::string& path, const ReadOptions& options = {});

/// The channels that --channels names (names or 1-based numbers); every signal channel for an empty list.
std::vector<std::size_t> select_channels(const SourceInfo& info, std::span<const std::string> wanted);

}  // namespace act::data
