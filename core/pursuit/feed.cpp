#include "core/pursuit/feed.hpp"

#include <act/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/samples.hpp"

namespace act::detail {
namespace {

/// How many samples from `first` on are all finite, or all not.
template <class Part>
std::size_t run_length(const Part* parts, std::size_t first, std::size_t size, std::size_t planes, bool finite) {
  std::size_t n = first;
  // Gaps are rare, and a loop with no exit is vectorised.
  for (constexpr std::size_t piece = 64; finite && n + piece <= size; n += piece) {
    Part zeros[8] = {};
    for (const Part* part = parts + n * planes; part != parts + (n + piece) * planes; part += 8) {
      for (int k = 0; k < 8; ++k) zeros[k] += part[k] * 0;
    }
    if (std::reduce(zeros, zeros + 8) != 0) break;
  }
  while (n < size && (std::isfinite(parts[n * planes]) && std::isfinite(parts[n * planes + planes - 1])) == finite) ++n;
  return n - first;
}

std::size_t run_length(const SignalView& samples, std::size_t first, bool finite) {
  if (samples.device >= 0) return samples.size;  // the back end refuses any that are not
  const std::size_t planes = samples.is_complex() ? 2 : 1;
  return samples.bytes_per_sample() == planes * sizeof(float)
             ? run_length(static_cast<const float*>(samples.data), first, samples.size, planes, finite)
             : run_length(static_cast<const double*>(samples.data), first, samples.size, planes, finite);
}

std::vector<SignalView> parts_of(std::span<const SignalView> members, std::size_t first, std::size_t count) {
  std::vector<SignalView> parts;
  parts.reserve(members.size());
  for (const SignalView& member : members) parts.push_back(member.part(first, count));
  return parts;
}

/// Each channel's first view takes the room of two.
std::size_t batch_of_views(Engine& engine) { return engine.views_a_batch() - engine.views_a_batch() / 16; }

Level streaming_level(const Options& options) {
  const double least = options.stop_at_noise ? tuning::noise_threshold : options.min_energy.value_or(0);
  const double share = options.effort == Effort::fast ? tuning::attempt_share_unchirped : tuning::attempt_share;
  // In many channels most of a candidate's score is the noise's mean, which refinement does not lift.
  const double mean =
      options.stop_at_noise && options.group > 1 ? 1 / Spread::of_independent(options.group).threshold : 0;
  return {mean + share * (least - mean), least, least > 0, true};
}

}  // namespace

Feed::Feed(Engine& engine, std::function<void()> pulse)
    : engine_(engine),
      options_(engine_.problem().options),
      tiling_(engine_.problem().tiling),
      in_views_(tiling_.overlapping() || options_.has_recording_stop() || options_.group > 1),
      appetite_(tiling_.view_length() * engine_.batches_at_once() *
                (in_views_ ? batch_of_views(engine_) : options_.batch)),
      pulse_(std::move(pulse)) {
  if (options_.atoms || options_.total_snr) descent_.emplace(engine_);
}

std::uint32_t Feed::add_channel(std::int64_t first_sample) {
  const auto number = static_cast<std::uint32_t>(channels_.size());
  if (number % options_.group == 0) {
    unfinished_.insert(groups_.size());
    Group& group = groups_.emplace_back();
    group.position = group.fitted_at = first_sample;
    if (options_.group > 1) group.abreast.emplace(options_.group, options_.complex);
  } else if (first_sample != groups_.back().position) {
    throw OptionError("channels that are `shared` must begin at the same sample");
  }
  channels_.push_back({first_sample});
  return number;
}

std::uint32_t Feed::checked(std::uint32_t number) const {
  if (number >= channels_.size()) throw OptionError(fmt::format("the stream has no channel {}", number));
  return number;
}

/// A view of the first pass is fitted twice where a batch ends, so a group waits until it has a good many.
bool Feed::is_ripe(const Group& group) const {
  const std::int64_t enough = std::min<std::int64_t>(tuning::views_worth_a_batch * tiling_.view_length(), 1 << 20);
  return !tiling_.overlapping() || group.closed || group.position - group.fitted_at >= enough;
}

void Feed::count_if_ripe(Group& group) {
  if (is_ripe(group)) waiting_ += std::exchange(group.waiting, 0);
}

void Feed::push(std::uint32_t number, const SignalView& samples, bool lent) {
  check_sample_type(options_, samples);
  Channel& channel = channels_[checked(number)];
  if (channel.closed) throw OptionError(fmt::format("channel {} is closed", number));
  const bool in_place = lent && !in_views_;
  const int device = in_place ? samples.device : -1;
  // A batch's samples all lie in one place.
  if (device != device_) advance(true);
  device_ = device;
  std::vector<std::byte> copy;
  for (std::size_t first = 0; first < samples.size; first += appetite_) {
    SignalView piece = samples.part(first, std::min(samples.size - first, appetite_));
    if (piece.device != device) {
      // The trend and the filters are the host's work, and a small part of the whole.
      copy.resize(piece.size * piece.bytes_per_sample());
      copy_to_host(piece, copy.data());
      piece.data = copy.data();
      piece.device = -1;
    }
    const std::uint32_t group = number / options_.group;
    if (auto& abreast = groups_[group].abreast) {
      for (std::size_t n = run_length(piece, 0, true); n < piece.size; n += run_length(piece, n, true)) {
        const std::size_t count = run_length(piece, n, false);
        channel.gaps.push_back({channel.position + static_cast<std::int64_t>(n), static_cast<std::int64_t>(count)});
        n += count;
      }
      abreast->push(static_cast<int>(number % options_.group), piece);
      push_group(group, abreast->take(), false);
    } else {
      push_group(group, {&piece, 1}, in_place);
    }
    channel.position += static_cast<std::int64_t>(piece.size);
  }
}

void Feed::adopt(std::uint32_t number, std::vector<double> finite) {
  const SignalView samples = view_of(finite, options_.complex);
  if (options_.group > 1 || device_ >= 0 || finite.empty() || samples.size > appetite_ / 8)
    return push(number, samples);
  Group& group = groups_[checked(number)];
  open_run(number).adopt(std::move(finite));
  group.waiting += samples.size;
  channels_[number].position = group.position += static_cast<std::int64_t>(samples.size);
  count_if_ripe(group);
  if (waiting_ >= appetite_) advance(false);
}

Run& Feed::open_run(std::uint32_t number) {
  Group& group = groups_[number];
  if (group.runs.empty() || group.runs.back().closed()) {
    group.runs.emplace_back(options_, tiling_, RunPlace{number, group.position, group.windows});
    group.waiting += tiling_.window;  // however short, it takes a window
  }
  return group.runs.back();
}

/// A long push is taken in pieces, so that memory follows the batch and not the caller's array.
void Feed::push_group(std::uint32_t number, std::span<const SignalView> members, bool lent) {
  Group& group = groups_[number];
  for (std::size_t first = 0; !members.empty() && first < members[0].size;) {
    const std::size_t held = waiting_ + group.waiting;
    const std::size_t count = std::min(members[0].size - first, held < appetite_ ? appetite_ - held : appetite_);
    append(number, parts_of(members, first, count), lent);
    first += count;
    count_if_ripe(group);
    if (waiting_ >= appetite_) advance(false);
  }
}

void Feed::end_run(Group& group) const {
  if (group.runs.empty() || group.runs.back().closed()) return;
  group.runs.back().close();
  group.windows += tiling_.rows_in(group.runs.back().length());
}

void Feed::append(std::uint32_t number, std::span<const SignalView> members, bool lent) {
  Group& group = groups_[number];
  for (std::size_t first = 0; first < members[0].size;) {
    std::size_t count = 0;
    for (std::size_t c = 0; c < members.size() && count == 0; ++c) count = run_length(members[c], first, true);
    if (count == 0) {
      count = members[0].size - first;
      for (const SignalView& member : members) count = run_length(member.part(first, count), 0, false);
      end_run(group);
      if (!group.abreast) channels_[number].gaps.push_back({group.position, static_cast<std::int64_t>(count)});
    } else {
      open_run(number).append(parts_of(members, first, count), lent);
      group.waiting += count;
    }
    first += count;
    group.position += static_cast<std::int64_t>(count);
  }
}

void Feed::skip(std::uint32_t number, std::int64_t count) {
  if (count == 0) return;
  Channel& channel = channels_[checked(number)];
  end_run(groups_[number]);
  groups_[number].position += count;
  channel.gaps.push_back({std::exchange(channel.position, channel.position + count), count});
}

void Feed::close(std::uint32_t number) {
  channels_[checked(number)].closed = true;
  Group& group = groups_[number / options_.group];
  if (group.abreast) {
    group.abreast->close(static_cast<int>(number % options_.group));
    push_group(number / options_.group, group.abreast->take(), false);
    if (!group.abreast->closed()) return;
    group.abreast.reset();
  }
  end_run(group);
  group.closed = true;
  count_if_ripe(group);
}

void Feed::close_all() {
  if (channels_.size() % options_.group != 0) {
    throw OptionError(fmt::format("the stream has {} channels, but a `group` is {}", channels_.size(), options_.group));
  }
  for (const std::uint32_t group : std::set(unfinished_)) {
    for (int member = 0; member < options_.group; ++member) close(group * options_.group + member);
  }
}

bool Feed::done(std::uint32_t number) const {
  const Group& group = groups_[checked(number) / options_.group];
  return group.closed && channels_[number].taken == group.windows;
}

void Feed::fit_views(std::span<Run* const> runs, bool awaited) {
  std::vector<std::pair<Run*, std::int64_t>> tiles;
  for (Run* run : runs) {
    for (auto [tile, last] = run->add_tiles(); tile < last; ++tile) tiles.emplace_back(run, tile);
  }
  ThreadPool& pool = engine_.problem().pool;
  while (conditioners_.size() < std::min<std::size_t>(pool.size(), tiles.size()))
    conditioners_.emplace_back(options_, tiling_);
  pool.for_each(tiles.size(),
                [&](std::size_t i, int worker) { tiles[i].first->condition(tiles[i].second, conditioners_[worker]); });
  if (options_.stop_at_noise) {
    pool.for_each(tiles.size(),
                  [&](std::size_t i, int) { tiles[i].first->estimate_noise(tiles[i].second, conditioners_[0]); });
  }

  std::vector<ViewTask> tasks;
  for (Run* run : runs) run->list_views(streaming_level(options_), tasks);
  descent_ ? descent_->store(tasks) : engine_.pursue(tasks, true, awaited, pending_);
  for (Run* run : runs) run->forget();
}

void Feed::advance(bool every_channel) {
  const auto busy = pending_.clock.begin();
  std::vector<Run*> runs;
  for (const std::uint32_t number : unfinished_) {
    Group& group = groups_[number];
    if (!every_channel && !is_ripe(group)) continue;
    for (Run& run : group.runs) runs.push_back(&run);
    group.fitted_at = group.position;
    group.waiting = 0;
  }
  waiting_ = 0;
  ThreadPool& pool = engine_.problem().pool;
  pool.for_each(runs.size(),
                [&](std::size_t i, int) { runs[i]->gather(std::max(pool.size() / static_cast<int>(runs.size()), 1)); });
  if (in_views_) {
    fit_views(runs, every_channel);
  } else {
    std::vector<WindowTask> tasks;
    for (Run* run : runs) run->list_windows(tasks);
    engine_.fit(tasks, device_, every_channel, pending_);
  }
  std::erase_if(unfinished_, [this](std::uint32_t number) {
    groups_[number].runs.remove_if([](const Run& run) { return run.done(); });
    return groups_[number].closed && groups_[number].runs.empty();
  });
}

void Feed::flush() {
  advance(true);
  if (!descent_) return;
  const auto busy = pending_.clock.begin();
  descent_->run([this](std::uint32_t number) { return groups_[number].closed; }, pulse_, untold_);
}

std::vector<Result> Feed::take() {
  std::vector<Result> parts;
  while (auto yield = pending_.take()) {
    parts.push_back(std::move(yield->result));
    std::ranges::move(yield->reports, std::back_inserter(parts));
  }
  if (descent_) std::ranges::move(descent_->report(), std::back_inserter(parts));
  std::size_t windows = 0;
  for (const Result& part : parts) {
    untold_ += part.timing;
    windows += part.windows.size();
  }
  std::erase_if(parts, [](const Result& part) { return part.windows.empty(); });
  for (Result& part : parts) {
    for (const WindowSummary& window : part.windows) ++channels_[window.channel].taken;
    if (options_.shared == Sharing::none) continue;
    for (Atom& atom : part.atoms) atom.atom = channels_[atom.channel].atoms++;
  }
  if (parts.empty()) return parts;
  untold_.total = pending_.clock.take();
  for (Result& part : parts) {
    const double share = static_cast<double>(part.windows.size()) / static_cast<double>(windows);
    part.timing = {share * untold_.search, share * untold_.refine, share * untold_.total};
  }
  untold_ = {};
  return parts;
}

}  // namespace act::detail
