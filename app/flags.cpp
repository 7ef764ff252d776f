#include "app/flags.hpp"

#include <act/error.hpp>

#include <charconv>
#include <cmath>
#include <limits>

namespace act::app {
namespace {

template <class Number>
void parse_number(const std::string& text, Number& value, const char* expected) {
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(static_cast<double>(value))) {
    throw OptionError("'" + text + "' is not " + expected);
  }
}

}  // namespace

void parse_value(const std::string& text, std::string& value) { value = text; }
void parse_value(const std::string& text, double& value) { parse_number(text, value, "a number"); }
void parse_value(const std::string& text, int& value) { parse_number(text, value, "a whole number"); }
void parse_value(const std::string& text, std::size_t& value) { parse_number(text, value, "a count"); }

void parse_value(const std::string& text, Range& value) {
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos || text == ":") throw OptionError("'" + text + "' is not a range LO:HI");
  value = {-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  if (colon > 0) parse_value(text.substr(0, colon), value.low);
  if (colon + 1 < text.size()) parse_value(text.substr(colon + 1), value.high);
  if (value.low > value.high) throw OptionError("'" + text + "' must run from low to high");
}

std::vector<std::string> split_list(const std::string& text) {
  std::vector<std::string> items(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.compare(i, 2, "\\,") == 0) {
      items.back() += text[++i];
    } else if (text[i] == ',') {
      items.emplace_back();
    } else {
      items.back() += text[i];
    }
  }
  for (std::string& item : items) {
    item.erase(item.find_last_not_of(' ') + 1);
    item.erase(0, item.find_first_not_of(' '));
    if (item.empty()) throw OptionError("'" + text + "' has an empty item");
  }
  return items;
}

Flag& Flags::custom(const std::string& names, const std::string& value_name, const std::string& help,
                    std::function<void(const std::string&)> set) {
  return flags_.emplace_back(Flag{Flag::Kind::option, names, value_name, help, group_, std::move(set)});
}

Flag& Flags::positional(const std::string& name, const std::string& help, std::string& value) {
  Flag& flag = option(name, "", help, value);
  flag.kind = Flag::Kind::positional;
  flag.required = true;
  return flag;
}

Flag& Flags::positionals(const std::string& name, const std::string& help, std::vector<std::string>& values) {
  Flag& flag = custom(name, "", help, [&values](const std::string& text) { values.push_back(text); });
  flag.kind = Flag::Kind::positionals;
  flag.required = true;
  return flag;
}

Flag& Flags::toggle(const std::string& names, const std::string& help, bool& value) {
  Flag& flag = custom(names, "", help, [&value](const std::string&) { value = true; });
  flag.kind = Flag::Kind::toggle;
  return flag;
}

}  // namespace act::app
