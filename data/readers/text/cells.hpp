// The fields of one line, and the numbers in them.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "data/text.hpp"

namespace act::data {

struct Dialect {
  char delimiter = ',';     ///< ' ' stands for any run of blanks
  char decimal = '.';       ///< '.', ',', or 0 for either
  bool is_grouped = false;  ///< thousands may be set off by the other mark, a space or an apostrophe
};

struct Cell {
  enum class Kind {
    number,
    empty,
    missing,  ///< NaN, N/A and their like
    word,
    malformed,  ///< starts like a number
  };

  Kind kind = Kind::empty;
  double value = std::numeric_limits<double>::quiet_NaN();

  static Cell parse(std::string_view field, const Dialect& dialect);
};

bool is_comment(std::string_view line);

/// Walks along a line. A line with a delimiter at its end has a last, empty field.
class Fields {
 public:
  Fields(std::string_view line, const Dialect& dialect)
      : at_(line.data()), end_(line.data() + line.size()), dialect_(dialect) {
    at_ = after_blanks(at_);
    is_done_ = at_ == end_;
  }

  [[nodiscard]] bool is_done() const { return is_done_; }

  /// Without padding and quotes.
  std::string_view next();

  /// Takes the next field if it is a number in an everyday form, which is most of the time spent on a table.
  bool next_plain(double& value) {
    static constexpr std::array<double, 16> powers = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char* at = at_;
    const bool is_negative = at != end_ && *at == '-';
    at += is_negative ? 1 : 0;
    std::uint64_t digits = 0;
    const auto take_digits = [&] {
      const char* first = at;
      for (; at != end_ && is_digit(*at); ++at) digits = 10 * digits + (*at - '0');
      return static_cast<std::size_t>(at - first);
    };
    const std::size_t whole = take_digits();
    if (whole == 0) return false;
    std::size_t decimals = 0;
    if (at != end_ && *at == dialect_.decimal) {
      ++at;
      decimals = take_digits();
    }
    if (whole + decimals < powers.size() && (at == end_ || (*at | 0x20) != 'e')) {
      // Both numbers are exact, so their quotient is rounded correctly.
      value = static_cast<double>(static_cast<std::int64_t>(digits)) / powers[decimals] * (is_negative ? -1 : 1);
      return close_field(at);
    }
    if (dialect_.decimal == ',') return false;
    const auto result = std::from_chars(at_, end_, value);
    return result.ec == std::errc() && close_field(result.ptr);
  }

 private:
  const char* after_blanks(const char* at) const {
    while (at != end_ && (*at == ' ' || (*at == '\t' && dialect_.delimiter != '\t'))) ++at;
    return at;
  }

  /// Moves on to the next field if this one ends here.
  bool close_field(const char* at) {
    const char* after = after_blanks(at);
    if (after == end_) {
      is_done_ = true;
    } else if (dialect_.delimiter == ' ' ? after == at : *after++ != dialect_.delimiter) {
      return false;
    }
    at_ = after_blanks(after);
    return true;
  }

  const char* at_;
  const char* end_;
  Dialect dialect_;
  bool is_done_ = false;
};

/// All the fields but empty ones at the end.
std::vector<std::string_view> split_fields(std::string_view line, const Dialect& dialect);

}  // namespace act::data
