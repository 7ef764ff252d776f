#include "app/dictionary_flag.hpp"

#include "app/transform_settings.hpp"
#include "data/dictionaries/dictionary_file.hpp"

#include <act/error.hpp>

#include <fmt/core.h>

#include <cmath>

namespace act::app {

const Options& DictionaryFlag::saved() {
  const std::lock_guard lock(mutex_);
  if (!saved_) {
    saved_ = data::load_dictionary(path_);
    if (saved_->dictionary) digest_ = data::digest_of(*saved_->dictionary);
  }
  return *saved_;
}

std::optional<std::string> DictionaryFlag::digest() {
  saved();
  return digest_;
}

void DictionaryFlag::apply(const TransformSettings& settings, Options& options) {
  const Options& file = saved();
  const auto refuse = [this](const std::string& cause) { throw OptionError(path_ + " " + cause); };
  if (options.window != 0 && options.window != file.window) {
    refuse(fmt::format("has {} samples in each row, but the window has {}; leave out --window", file.window,
                       options.window));
  }
  if (options.complex != file.complex) {
    refuse(file.complex ? "is for complex signals, but this one is real; --iq pairs channels"
                        : "is for real signals, but this one is complex");
  }
  if (options.grid && options.grid != file.grid) refuse("takes the place of a grid; leave out --grid");
  options.window = file.window;
  options.dictionary = file.dictionary;
  if (file.dictionary) return;

  // A device's clock is never quite its nominal rate.
  if (std::abs(options.rate / file.rate - 1) > 1e-3) {
    refuse(fmt::format("is for {:g} Hz, but the signal is at {:g} Hz; 'act dictionary --rate' makes another", file.rate,
                       options.rate));
  }
  const auto take = [&](const std::string& flag, auto& value, const auto& stored) {
    if (settings.given.count(flag) != 0 && value != stored)
      refuse("was made with another " + flag + "; leave that out");
    value = stored;
  };
  options.grid = file.grid;
  file.grid ? take("--phase", options.phase, file.phase) : take("--effort", options.effort, file.effort);
  if (file.frequency) take("--freq", options.frequency, file.frequency);
  if (file.width) take("--width", options.width, file.width);
  if (file.chirp) take("--chirp", options.chirp, file.chirp);
}

}  // namespace act::app
