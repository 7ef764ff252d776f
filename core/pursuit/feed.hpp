#pragma once

#include <act/sink.hpp>

#include <list>
#include <set>

#include "core/pursuit/abreast.hpp"
#include "core/pursuit/descent.hpp"
#include "core/pursuit/run.hpp"

namespace act::detail {

/// Cuts channels into runs as their samples arrive, and fits what is ready. It is a Stream that takes every stop:
/// with a count of atoms or a total SNR a channel is fitted by the first flush after it is closed, and its windows
/// come in portions, one from each call of take. Each Options::group channels in turn make a group, which is fitted as
/// one.
class Feed {
 public:
  /// `pulse` is called now and then during a long flush, and may throw.
  explicit Feed(
      Engine& engine, std::function<void()> pulse = [] {});

  std::uint32_t add_channel(std::int64_t first_sample);
  /// A channel's samples may all be `lent`: they then follow each other in memory, and outlast the feed.
  void push(std::uint32_t number, const SignalView& samples, bool lent = false);
  /// As push, for samples of the right kind that are all finite, to a channel that is open. It is quicker.
  void adopt(std::uint32_t number, std::vector<double> finite);
  /// As if so many samples that are not finite were pushed. Only for groups of one.
  void skip(std::uint32_t number, std::int64_t count);
  void close(std::uint32_t number);
  void close_all();
  /// Whether the channel is closed, and all its windows have been taken.
  [[nodiscard]] bool done(std::uint32_t number) const;
  [[nodiscard]] std::size_t delay() const { return tiling_.delay(); }
  /// The channel's gaps since the last call. The first may carry on from the last before.
  std::vector<Gap> take_gaps(std::uint32_t number) { return std::exchange(channels_[number].gaps, {}); }

  /// Begins to fit all that can be fitted.
  void flush();
  /// Waits for all that has begun.
  void wait() { pending_.wait(); }
  void wait_for_oldest() { pending_.wait_for_oldest(); }
  /// What has been fitted since the last call, in parts.
  std::vector<Result> take();

 private:
  struct Channel {
    std::int64_t position = 0;
    std::uint64_t taken = 0;  ///< windows
    std::int64_t atoms = 0;
    std::vector<Gap> gaps = {};
    bool closed = false;
  };

  struct Group {
    std::optional<Abreast> abreast;
    std::list<Run> runs;
    std::int64_t position = 0;
    std::int64_t fitted_at = 0;  ///< the position when it was last fitted
    std::uint64_t windows = 0;   ///< in its closed runs
    std::size_t waiting = 0;     ///< samples since then, not yet counted in waiting_
    bool closed = false;
  };

  [[nodiscard]] std::uint32_t checked(std::uint32_t number) const;
  [[nodiscard]] bool is_ripe(const Group& group) const;
  void count_if_ripe(Group& group);
  Run& open_run(std::uint32_t number);
  void end_run(Group& group) const;
  /// `number` is the group's, and `members` has as many samples for each of its channels.
  void push_group(std::uint32_t number, std::span<const SignalView> members, bool lent);
  void append(std::uint32_t number, std::span<const SignalView> members, bool lent);
  void advance(bool every_channel);
  void fit_views(std::span<Run* const> runs, bool awaited);

  Engine& engine_;
  const Options& options_;
  const Tiling& tiling_;
  bool in_views_;
  std::size_t appetite_;  // samples
  std::vector<Conditioner> conditioners_;
  std::optional<Descent> descent_;
  std::deque<Channel> channels_;
  std::deque<Group> groups_;
  std::set<std::uint32_t> unfinished_;  // groups
  std::size_t waiting_ = 0;             // samples of ripe groups
  int device_ = -1;                     // that holds the lent samples
  std::function<void()> pulse_;
  Timing untold_;
  Pending pending_;
};

}  // namespace act::detail
