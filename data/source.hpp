// The one streaming interface behind every signal file.
#pragma once

#include <act/options.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace act::data {

/// How a two-dimensional array or table holds its channels.
enum class Layout {
  automatic,  ///< the shorter axis counts the channels
  columns,    ///< one column a channel
  rows,       ///< one row a channel
  flat,       ///< one channel, row after row
};

/// What the user says about a file.
struct ReadOptions {
  std::optional<double> rate;         ///< --rate: supplies or replaces the file's rate
  std::string dataset;                ///< --dataset: the HDF5 dataset or MATLAB variable
  Layout layout = Layout::automatic;  ///< --layout
  std::string raw_type;               ///< --raw: the file is bare samples of this type, such as "int16" or "float32be"
  std::size_t raw_channels = 1;       ///< --raw-channels: how many are interleaved
  std::string time_column;            ///< --time-column: a name, a 1-based column number, or "none"
  std::optional<double> time_unit;    ///< --time-unit, in seconds
  std::optional<char> delimiter;      ///< --delimiter; ' ' stands for any run of blanks
  std::optional<char> decimal;        ///< --decimal: '.' or ','
  bool empty_rows_are_gaps = false;   ///< --empty-rows gap
};

struct ChannelInfo {
  std::string name;                     ///< valid UTF-8, unique in the file
  std::string unit;                     ///< empty when the file names none
  double rate = 0;                      ///< 0 when neither the file nor the user gives one
  std::optional<std::uint64_t> length;  ///< samples that read() yields, gaps included; empty when not known ahead
  bool is_signal = true;                ///< false for time, index, marker, motion and status channels
  std::string label;                    ///< the name as the file spells it, which another channel may share
  std::optional<Range> rails;           ///< the least and greatest values that the recorder could store
};

struct SourceInfo {
  std::string name;  ///< the path as given, or "-"
  std::string format;
  std::vector<ChannelInfo> channels;
  bool is_complex = false;            ///< channels come in pairs: I, then Q
  std::vector<std::string> warnings;  ///< may grow while reading; each is one line, without the file's name
  bool is_stream = false;             ///< standard input or a pipe, which cannot be opened a second time
};

class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual const SourceInfo& info() const = 0;

  /// Replaces blocks[i] with the next samples of channels[i], in physical units, NaN where there is a gap.
  /// Blocks are of bounded size and cover about the same time. Pass the same channels on every call.
  /// From a pipe it returns what has arrived. A block may be empty while others are not.
  /// Returns false, with empty blocks, at the end.
  virtual bool read(std::span<const std::size_t> channels, std::vector<std::vector<double>>& blocks) = 0;
};

/// Opens a file by its content, or standard input for "-". Throws act::Error naming the file and the cause.
std::unique_ptr<Source> open_source(const std::string& path, const ReadOptions& options = {});

/// The channels that --channels names (names or 1-based numbers); every signal channel for an empty list.
/// Of a complex source it gives whole pairs, and either half names its pair. Throws OptionError.
std::vector<std::size_t> select_channels(const SourceInfo& info, std::span<const std::string> wanted);

}  // namespace act::data
