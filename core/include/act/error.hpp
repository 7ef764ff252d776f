#pragma once

#include <stdexcept>

namespace act {

/// Bad input or a failed run. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Options that are out of range or contradict each other.
class OptionError : public Error {
 public:
  using Error::Error;
};

}  // namespace act
