#pragma once

#include <act/sink.hpp>
#include "core/session/excerpt.hpp"
#include "core/spool.hpp"
#include "core/thread_pool.hpp"

#include <act/whitening.hpp>

#include <deque>
#include <memory>
#include <optional>

namespace act::detail {

/// The next samples of each channel.
struct Piece {
  std::vector<SignalView> views;
  Blocks blocks;                   ///< that hold them; empty if they are lent
  std::vector<std::int64_t> lost;  ///< of each channel after those, as Recording::skip_gap gives them
  bool is_finite = false;          ///< whether all of the blocks are known to be
};

/// Of each of some channels in memory. Cancelling is noticed between pieces, but small copies from a GPU are slow.
inline std::size_t samples_at_once(const SignalView& samples, std::size_t channels) {
  return std::max<std::size_t>((1 << 16) / channels, samples.device < 0 ? 1 : 4096);
}

/// A source as the fit sees it: the chosen channels and time, paired and whitened as the settings ask.
class Recording {
 public:
  /// To whiten, it reads the source through once first, unless an `earlier` result holds every channel's filter.
  /// `before_noise` is told of that. Throws Error naming the source.
  Recording(const SourceOpener& open, const Settings& settings, bool may_borrow,
            std::span<const ResultChannel> earlier = {},
            const std::function<void(const Recording&)>& before_noise = {});

  /// The source's name and format, and the channels less what is known only once they have been read.
  [[nodiscard]] const ResultInfo& info() const { return info_; }
  [[nodiscard]] bool is_stream() const { return excerpt_->info().is_stream; }
  [[nodiscard]] bool is_on_gpu() const { return !lent_.empty() && lent_.front().device >= 0; }
  /// Seconds, where the source says.
  [[nodiscard]] std::optional<double> duration() const { return duration_; }
  /// Complete only at the end.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// Returns false at the end.
  bool read(Piece& piece);
  /// As GapSkipping::skip_gap.
  std::vector<std::int64_t> skip_gap();

 private:
  void measure_noise(const std::optional<Range>& band);
  void look_ahead(const Settings& settings);
  bool read_next(Piece& piece);
  bool read_blocks(Blocks& blocks);
  void read_plenty(std::vector<Blocks>& all);
  bool work_and_read_on(const std::function<void(std::size_t)>& work);
  bool read_spooled(Blocks& blocks);

  ResultInfo info_;
  std::optional<double> duration_;
  std::optional<Excerpt> excerpt_;
  std::vector<SignalView> lent_;  ///< what is left of it
  std::optional<Spool> spool_;    ///< a pipe's samples, kept for the second reading
  std::uint64_t spool_at_ = 0;
  std::optional<ThreadPool> pool_;  ///< for whitening
  std::vector<Blocks> plenty_;      ///< read, and not yet measured or filtered
  std::vector<Blocks> spare_;
  std::vector<WhiteningFilter> filters_;
  std::vector<Crop> crops_;  ///< cut the filters' context off again
  std::deque<Piece> ahead_;
  bool ended_ = false;
};

}  // namespace act::detail
