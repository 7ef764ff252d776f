#pragma once

#include "app/excerpt.hpp"
#include "app/transform_settings.hpp"
#include "data/atomic_file.hpp"
#include "data/results/result_file.hpp"

#include <act/whitening.hpp>

#include <deque>
#include <functional>
#include <memory>
#include <optional>

namespace act::app {

/// A source as the fit sees it: the chosen channels and time, paired and whitened as the settings ask.
class Recording {
 public:
  using Opener = std::function<std::unique_ptr<data::Source>()>;

  /// To whiten, it reads the source through once first, unless an `earlier` result holds every channel's filter.
  /// Throws Error naming the file.
  Recording(const Opener& open, const TransformSettings& settings, std::span<const data::ResultChannel> earlier = {});

  /// The source's name and format, and the channels less what is known only once they have been read.
  [[nodiscard]] const data::ResultInfo& info() const { return info_; }
  [[nodiscard]] bool is_stream() const { return excerpt_->info().is_stream; }
  /// Seconds, where the source says.
  [[nodiscard]] std::optional<double> duration() const { return duration_; }
  /// Complete only at the end.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// Returns false at the end.
  bool read(Blocks& blocks);

 private:
  void measure_noise(const std::optional<Range>& band);
  void look_ahead(const TransformSettings& settings);
  bool read_next(Blocks& blocks);
  bool read_spooled(Blocks& blocks);

  data::ResultInfo info_;
  std::optional<double> duration_;
  std::optional<Excerpt> excerpt_;
  std::optional<data::ScratchFile> spool_;  ///< a pipe's samples, kept for the second reading
  std::vector<WhiteningFilter> filters_;
  std::vector<Crop> crops_;  ///< cut the filters' context off again
  std::deque<Blocks> ahead_;
  bool ended_ = false;
};

}  // namespace act::app
