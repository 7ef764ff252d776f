// How a subcommand declares its flags. Only command_line.cpp sees the parser, which is slow to compile.
#pragma once

#include <act/options.hpp>

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace act::app {

/// Each overload reads a flag's text or throws OptionError; the flag's name is put before the message.
void parse_value(const std::string& text, std::string& value);
void parse_value(const std::string& text, double& value);  ///< finite
void parse_value(const std::string& text, int& value);
void parse_value(const std::string& text, std::size_t& value);
void parse_value(const std::string& text, Range& value);  ///< LO:HI; an end left out is infinite

template <class Enum>
std::enable_if_t<std::is_enum_v<Enum>> parse_value(const std::string& text, Enum& value) {
  value = from_string<Enum>(text);
}

template <class Value>
void parse_value(const std::string& text, std::optional<Value>& value) {
  parse_value(text, value.emplace());
}

std::vector<std::string> split_list(const std::string& text);

/// Appends the items of a comma-separated list.
template <class Value>
void parse_value(const std::string& text, std::vector<Value>& values) {
  for (const std::string& item : split_list(text)) parse_value(item, values.emplace_back());
}

struct Flag {
  enum class Kind { toggle, option, positional, positionals };

  Kind kind = Kind::option;
  std::string names;       ///< "-o,--output", or "INPUT" for a positional
  std::string value_name;  ///< "HZ"
  std::string help;
  std::string group;
  std::function<void(const std::string&)> set;  ///< called for each value given, in order
  bool required = false;
};

/// Variables that flags are bound to must outlive the parse: make them members of the Command.
class Flags {
 public:
  /// Flags declared from here on are listed under this heading in --help.
  void group(const std::string& heading) { group_ = heading; }

  Flag& positional(const std::string& name, const std::string& help, std::string& value);
  /// One or more. Both kinds of positional are required until Flag::required is cleared.
  Flag& positionals(const std::string& name, const std::string& help, std::vector<std::string>& values);
  Flag& toggle(const std::string& names, const std::string& help, bool& value);
  Flag& custom(const std::string& names, const std::string& value_name, const std::string& help,
               std::function<void(const std::string&)> set);

  template <class Value>
  Flag& option(const std::string& names, const std::string& value_name, const std::string& help, Value& value) {
    return custom(names, value_name, help, [&value](const std::string& text) { parse_value(text, value); });
  }

  [[nodiscard]] std::deque<Flag>& all() { return flags_; }

 private:
  std::deque<Flag> flags_;
  std::string group_ = "Options";
};

}  // namespace act::app
