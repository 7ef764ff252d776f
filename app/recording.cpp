#include "app/recording.hpp"

#include "app/channel_choice.hpp"
#include "app/samples.hpp"

#include <act/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace act::app {
namespace {

/// Seconds on each side of --start and --duration that whitening also reads: a short part has too little noise to
/// measure, and the filter needs what lies beyond its ends.
constexpr double whitening_context = 32;

/// Returns whether every channel got one.
bool copy_whitening(std::span<const data::ResultChannel> from, std::span<data::ResultChannel> to) {
  for (data::ResultChannel& channel : to) {
    const auto same = std::find_if(from.begin(), from.end(), [&](const auto& one) { return one.name == channel.name; });
    if (same == from.end() || !same->whitening) return false;
    channel.whitening = same->whitening;
  }
  return true;
}

}  // namespace

Recording::Recording(const Opener& open, const TransformSettings& settings,
                     std::span<const data::ResultChannel> earlier) {
  auto source = open();
  const data::SourceInfo& about = source->info();
  info_.source = about.name;
  info_.source_format = about.format;
  info_.channels = choose_channels(about, settings, info_.warnings);

  const double end = settings.start + settings.duration.value_or(std::numeric_limits<double>::infinity());
  const data::ResultChannel& first = info_.channels.at(0);
  if (const auto length = about.channels[first.source_channels[0]].length) {
    duration_ = std::min(end, static_cast<double>(*length) / first.rate) - settings.start;
  }

  const double context = settings.options.whiten ? whitening_context : 0;
  excerpt_.emplace(std::move(source), info_.channels, settings.start - context, end + context);
  if (settings.options.whiten) {
    if (!copy_whitening(earlier, info_.channels)) {
      measure_noise(options_for(info_.channels.front(), settings).frequency);
      if (!spool_) excerpt_.emplace(open(), info_.channels, settings.start - context, end + context);
    }
    for (const data::ResultChannel& channel : info_.channels) {
      filters_.emplace_back(*channel.whitening);
      crops_.emplace_back(channel, settings.start, end, sample_at(settings.start - context, channel.rate));
    }
  }
  look_ahead(settings);
}

void Recording::measure_noise(const std::optional<Range>& band) {
  std::vector<NoiseEstimator> estimators;
  estimators.reserve(info_.channels.size());
  for (const data::ResultChannel& channel : info_.channels) estimators.emplace_back(channel.rate, channel.is_complex);
  if (is_stream()) spool_.emplace();
  for (Blocks blocks; excerpt_->read(blocks);) {
    for (std::size_t c = 0; c < blocks.size(); ++c) {
      estimators[c].push(view_of(blocks[c], info_.channels[c].is_complex));
      if (!spool_) continue;
      const std::size_t size = blocks[c].size();
      spool_->write(&size, sizeof size);
      spool_->write(blocks[c].data(), size * sizeof(double));
    }
  }
  if (spool_) spool_->rewind();
  for (std::size_t c = 0; c < estimators.size(); ++c) {
    try {
      info_.channels[c].whitening = estimators[c].whitening(band);
    } catch (const Error&) {
      rethrow_about(info_.source + ": channel '" + info_.channels[c].name + "'");
    }
  }
}

/// Reads one window of every channel, which shows whether the recording is shorter than that, or empty.
void Recording::look_ahead(const TransformSettings& settings) {
  const Options& options = settings.options;
  const bool may_shrink = options.window == 0 && !settings.window_seconds && !options.grid && !options.dictionary &&
                          !settings.dictionary_file;
  std::vector<std::size_t> lengths(info_.channels.size());
  const auto is_short = [&](std::size_t c) { return lengths[c] < (may_shrink ? info_.channels[c].window : 1); };
  // A very slow channel must not make us hold hours of its fast neighbours.
  constexpr std::size_t most_held = 1 << 24;
  std::size_t held = 0;
  bool more = true;
  for (std::size_t c = 0; c < lengths.size(); ++c) {
    for (Blocks blocks; more && is_short(c) && held < most_held; blocks = {}) {
      more = read_next(blocks);
      const std::size_t held_before = held;
      for (std::size_t k = 0; more && k < blocks.size(); ++k) {
        lengths[k] += blocks[k].size() / values_per_sample(info_.channels[k].is_complex);
        held += blocks[k].size();
      }
      if (held > held_before) ahead_.push_back(std::move(blocks));
    }
    if (!more && may_shrink && is_short(c)) info_.channels[c].window = std::max(lengths[c], min_window);
  }
  if (held > 0) return;
  const double seconds = static_cast<double>(excerpt_->samples_seen(0)) / info_.channels[0].rate;
  if (seconds == 0) throw Error(info_.source + ": it holds no samples");
  if (seconds > settings.start) throw OptionError(info_.source + ": --start and --duration take in no sample");
  throw Error(fmt::format("{}: --start {} lies past its end, at {:g} s", info_.source, settings.start, seconds));
}

bool Recording::read_spooled(Blocks& blocks) {
  blocks.resize(info_.channels.size());
  for (std::vector<double>& block : blocks) {
    std::size_t size = 0;
    if (spool_->read(&size, sizeof size) == 0) return false;
    block.resize(size);
    spool_->read(block.data(), size * sizeof(double));
  }
  return true;
}

bool Recording::read_next(Blocks& blocks) {
  if (ended_) return false;
  ended_ = !(spool_ ? read_spooled(blocks) : excerpt_->read(blocks));
  if (filters_.empty()) return !ended_;
  blocks.resize(filters_.size());
  for (std::size_t c = 0; c < filters_.size(); ++c) {
    blocks[c] = ended_ ? filters_[c].finish() : filters_[c].push(view_of(blocks[c], info_.channels[c].is_complex));
    crops_[c].apply(blocks[c]);
  }
  return true;
}

bool Recording::read(Blocks& blocks) {
  if (ahead_.empty()) return read_next(blocks);
  blocks = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

std::vector<std::string> Recording::warnings() const {
  std::vector<std::string> all = excerpt_->info().warnings;
  all.insert(all.end(), info_.warnings.begin(), info_.warnings.end());
  return all;
}

}  // namespace act::app
