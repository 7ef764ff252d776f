#include "app/read_flags.hpp"

#include <act/error.hpp>

#include "data/readers/names.hpp"
#include "data/text.hpp"

namespace act::app {
namespace {

/// Declares a flag that takes one of a few words.
template <class Value>
void declare_choice(Flags& flags, const std::string& name, const std::string& help, Value& value,
                    const std::vector<std::pair<std::string, std::type_identity_t<Value>>>& choices) {
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
  flags.custom(name, words, help, [&value, choices, words](const std::string& text) {
    for (const auto& choice : choices) {
      if (choice.first != text) continue;
      value = choice.second;
      return;
    }
    throw OptionError(data::excerpt(text) + " is not one of " + words);
  });
}

char delimiter_named(const std::string& text) {
  if (data::is_one_of(text, {",", "comma"})) return ',';
  if (data::is_one_of(text, {";", "semicolon"})) return ';';
  if (data::is_one_of(text, {"\t", "\\t", "tab"})) return '\t';
  if (data::is_one_of(text, {" ", "space"})) return ' ';
  if (data::is_one_of(text, {"|", "bar"})) return '|';
  throw OptionError(data::excerpt(text) + " is not one of comma, semicolon, tab, space, bar");
}

}  // namespace

void declare_read_flags(Flags& flags, data::ReadOptions& options) {
  using data::Layout;
  flags.group("Reading");
  flags.option("--rate", "HZ", "The sample rate, where the file has none or a wrong one", options.rate);
  flags.option("--dataset", "PATH", "The HDF5 dataset or MATLAB variable to read", options.dataset);
  declare_choice(flags, "--layout", "Whether channels are an array's columns or rows, or it is all one signal",
                 options.layout, {{"columns", Layout::columns}, {"rows", Layout::rows}, {"flat", Layout::flat}});
  flags.option("--raw", "TYPE", "Read bare samples: int16, float32, int24be, complex64, ...", options.raw_type);
  flags.option("--raw-channels", "N", "How many channels the bare samples interleave (default 1)",
               options.raw_channels);
  flags.option("--time-column", "COLUMN", "A table's time column, by name or number, or 'none'", options.time_column);
  flags.custom("--time-unit", "UNIT", "That column's unit: s, ms, us, ns, min, h or d",
               [&options](const std::string& text) {
                 options.time_unit = data::seconds_in(text);
                 if (!options.time_unit)
                   throw OptionError(data::excerpt(text) + " is not one of s, ms, us, ns, min, h, d");
               });
  flags.custom("--delimiter", "NAME", "What parts a table's columns: comma, semicolon, tab, space or bar",
               [&options](const std::string& text) { options.delimiter = delimiter_named(text); });
  declare_choice(flags, "--decimal", "A table's decimal mark", options.decimal, {{"point", '.'}, {"comma", ','}});
  declare_choice(flags, "--empty-rows", "Whether a table's empty rows are nothing (default) or lost samples",
                 options.empty_rows_are_gaps, {{"skip", false}, {"gap", true}});
  flags.group("Options");
}

}  // namespace act::app
