#include "core/pursuit/run.hpp"

#include <act/error.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <limits>

#include "core/fit/prepare.hpp"
#include "core/samples.hpp"
#include "core/thread_pool.hpp"

namespace act::detail {
namespace {

/// Squares of anything less are lost even in double precision.
constexpr double least_peak = 1e-150;

Eigen::Map<const Eigen::ArrayXd> values_of(std::span<const Sample> samples) {
  return {reinterpret_cast<const double*>(samples.data()), 2 * std::ssize(samples)};
}

double peak_of(std::span<const Sample> samples) { return values_of(samples).abs().maxCoeff(); }

template <class Real>
void append_planes(Tile& tile, std::span<const Sample> samples, int planes, std::span<const std::size_t> missing) {
  const std::size_t before = tile.samples.size();
  tile.samples.resize(before + planes * samples.size() * sizeof(Real));
  auto* out = reinterpret_cast<Real*>(&tile.samples[before]);
  const double shrink = tile.head.scale > 0 ? 1 / tile.head.scale : 0;
  // Adding 0 turns -0 into 0, which leaves -0 to mark what is missing.
  for (const Sample sample : samples) *out++ = static_cast<Real>(sample.real() * shrink) + 0;
  for (std::size_t n = 0; planes == 2 && n < samples.size(); ++n)
    *out++ = static_cast<Real>(samples[n].imag() * shrink) + 0;
  for (const std::size_t n : missing) {
    for (int plane = 1; plane <= planes; ++plane) *(out - plane * samples.size() + n) = Real(-0.0);
  }
}

/// `before` and `after` are how far the samples reach beyond the tile, of the `reach` that the filter needs.
Samples within_band(Samples around, std::int64_t reach, std::int64_t before, std::int64_t after, Conditioner& tools) {
  const std::size_t known = std::min<std::size_t>(around.size(), 2 * reach);
  predict_onward(around, known, reach - after);
  std::reverse(around.begin(), around.end());
  predict_onward(around, known, reach - before);
  std::reverse(around.begin(), around.end());
  return tools.band->apply(std::move(around), tools.fourier);
}

/// Sets those that are not finite to zero, and returns their places within [first, first + count).
std::vector<std::size_t> take_missing(Samples& samples, std::size_t first, std::size_t count) {
  std::vector<std::size_t> missing;
  for (std::size_t n = 0; n < samples.size(); ++n) {
    if (std::isfinite(samples[n].real() + samples[n].imag())) continue;
    samples[n] = 0;
    if (n - first < count) missing.push_back(n - first);
  }
  return missing;
}

/// Whether the values are all one, or rest for long on their highest or lowest. Clean signals rest on 0.
bool is_stuck(const double* values, int count, int stride) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (int n = 0; n < count; ++n) {
    low = smaller(low, values[n * stride]);
    high = larger(high, values[n * stride]);
  }
  int resting = 0;
  for (int n = 1; n < count; ++n) {
    const double value = values[n * stride];
    resting += value == values[(n - 1) * stride] && (value == low || value == high) && value != 0 ? 1 : 0;
  }
  return resting >= std::max(tuning::railed_share * count, 4.0);
}

}  // namespace

Conditioner::Conditioner(const Options& options, const Tiling& tiling)
    : taper(taper_of(2 * options.window)), fourier(options.complex) {
  if (tiling.views.band) band.emplace(options);
  if (options.stop_at_noise) noise = NoiseFloor::ladder(options);
}

void Run::append(std::span<const SignalView> members, bool lent) {
  gather();
  if (lent && length_ == 0) lent_ = members[0];
  for (std::size_t member = 0; !lent && member < members.size(); ++member) append_values(members[member], raw_[member]);
  length_ += static_cast<std::int64_t>(members[0].size);
}

void Run::adopt(std::vector<double> values) {
  length_ += std::ssize(adopted_.emplace_back(std::move(values))) / planes_;
}

void Run::gather(int threads) {
  if (adopted_.empty()) return;
  std::vector<std::size_t> starts{raw_[0].size()};
  for (const std::vector<double>& values : adopted_) starts.push_back(starts.back() + values.size());
  const std::size_t size = starts.back();
  if (size > raw_[0].capacity()) raw_[0].reserve(std::max(size + size / 8, 2 * raw_[0].size()));
  raw_[0].resize(size);
  ThreadPool(threads).for_each(adopted_.size(),
                               [&](std::size_t i, int) { std::ranges::copy(adopted_[i], raw_[0].data() + starts[i]); });
  adopted_.clear();
}

std::int64_t Run::start_of_row(std::int64_t row) const {
  return closed_ && row >= tiling_.rows_in(length_) ? length_ : tiling_.start_of_row(row);
}

void Run::list_windows(std::vector<WindowTask>& tasks) {
  // A window is not known to be other than the last until a sample follows it.
  const std::int64_t last = tiling_.rows_in(length_) - (closed_ ? 0 : 1);
  if (next_row_ >= last) return;
  std::shared_ptr<Values> owner;
  SignalView samples = lent_;
  const std::int64_t first = base_;
  if (lent_.data == nullptr) {
    owner = std::make_shared<Values>(std::move(raw_[0]));
    samples = view_of(*owner, options_.complex);
    base_ = start_of_row(last);
    raw_[0] = {};
    if (!closed_) raw_[0].reserve(owner->size() + tiling_.window);
    raw_[0].assign(owner->begin() + (base_ - first) * planes_, owner->end());
  }
  for (; next_row_ < last; ++next_row_) {
    const std::int64_t start = start_of_row(next_row_);
    const WindowInput input{samples.part(start - first, 1).data, static_cast<int>(start_of_row(next_row_ + 1) - start),
                            samples.type, options_.detrend};
    tasks.push_back({input, owner, place_, next_row_, length_});
  }
}

std::pair<std::int64_t, std::int64_t> Run::add_tiles() {
  const std::int64_t first = tile_count();
  const std::int64_t rows = tiling_.rows_in(length_);
  for (std::int64_t row = first * tiling_.tile_rows; row < rows; row += tiling_.tile_rows) {
    const std::int64_t end_row = row + tiling_.tile_rows;
    const std::int64_t end = start_of_row(end_row);
    if (!closed_ && length_ <= end + (tiling_.overlapping() ? tiling_.window : 0)) break;
    Tile& tile = *tiles_.emplace_back().tile;
    tile.head = {start_of_row(row), row, static_cast<int>(end - start_of_row(row)),
                 static_cast<int>(std::min(length_ - end, tiling_.overlapping() ? tiling_.window : 1))};
    tile.trends.resize(std::min(end_row, rows) - row);
  }
  return {first, tile_count()};
}

/// From two windows' length about the sample, or as much as there is.
Sample Run::trend_at(int member, std::int64_t sample, const Conditioner& tools) const {
  const std::int64_t count = std::min(2 * tiling_.window, length_);
  const std::int64_t first = std::clamp<std::int64_t>(sample - count / 2, 0, length_ - count);
  const auto shorter = count < 2 * tiling_.window ? std::optional<Taper>(taper_of(count)) : std::nullopt;
  const auto of_plane = [&](int plane) {
    const auto trend = options_.group > 1 ? local_trend_despite_gaps : local_trend;
    return trend(at(member, first) + plane, planes_, shorter ? *shorter : tools.taper,
                 options_.detrend == Detrend::linear, static_cast<double>(sample - first));
  };
  return {of_plane(0), planes_ == 2 ? of_plane(1) : 0};
}

/// The trend joins its local values at the rows' boundaries, so taking it out leaves no step for atoms to fit.
void Run::find_trends(int member, Tile& tile, const Conditioner& tools) const {
  if (options_.detrend == Detrend::none) return;
  if (!tiling_.overlapping()) {
    const SampleType type = options_.complex ? SampleType::complex128 : SampleType::float64;
    const double* values = at(member, tile.head.first);
    const StraightTrend line = straight_trend(LoneThread{}, {values, tile.head.length, type, options_.detrend});
    tile.trends[0] = {{line.offset.re, line.offset.im}, Sample(line.slope.re, line.slope.im) * options_.rate};
    if (line.finite || options_.group == 1) return;
    const Taper even(std::vector<double>(tile.head.length, 1));
    const auto level = [&](int plane) { return local_trend_despite_gaps(values + plane, planes_, even, false, 0); };
    tile.trends[0] = {{level(0), planes_ == 2 ? level(1) : 0}, {}};
    return;
  }
  Sample next = trend_at(member, tile.head.first, tools);
  std::int64_t row = tile.head.first_row;
  for (Trend& trend : tile.trends) {
    const std::int64_t first = start_of_row(row);
    const std::int64_t last = start_of_row(++row);
    trend.offset = std::exchange(next, trend_at(member, last, tools));
    trend.slope = (next - trend.offset) / static_cast<double>(last - first) * options_.rate;
  }
}

/// The samples [first, last) less the tile's trend, which goes straight on beyond the tile.
Samples Run::detrended(int member, const Tile& tile, std::int64_t first, std::int64_t last) const {
  Samples samples(last - first);
  for (int row = 0; row < tile.rows(); ++row) {
    const std::int64_t start = start_of_row(tile.head.first_row + row);
    const std::int64_t end = start_of_row(tile.head.first_row + row + 1);
    const std::int64_t from = row == 0 ? first : start;
    const auto count = static_cast<int>((row + 1 == tile.rows() ? last : end) - from);
    const auto lead = static_cast<int>(from - start);
    const Sample offset = tile.trends[row].offset;
    const Sample slope = tile.trends[row].slope / options_.rate;
    const double rounding =
        128 * epsilon<double> * (std::abs(offset) + std::abs(slope) * static_cast<double>(end - start));
    const auto cleaned = [rounding](double value) { return std::abs(value) <= rounding ? 0 : value; };
    const double* values = at(member, from);
    Sample* out = &samples[from - first];
    for (int n = 0; planes_ == 1 && n < count; ++n)
      out[n] = cleaned(values[n] - (offset.real() + slope.real() * (lead + n)));
    for (int n = 0; planes_ == 2 && n < count; ++n) {
      const Sample value = Sample(values[2 * n], values[2 * n + 1]) - (offset + slope * static_cast<double>(lead + n));
      out[n] = {cleaned(value.real()), cleaned(value.imag())};
    }
  }
  return samples;
}

/// Where most channels are stuck, that is the signal: a clipped sound, or a square wave.
void Run::leave_out_stuck(Tile& tile, std::span<Samples> arounds, std::int64_t before) const {
  std::vector<int> stuck;
  for (int member = 0; member < options_.group; ++member) {
    if (is_stuck(at(member, tile.head.first), tile.head.length, planes_)) stuck.push_back(member);
  }
  if (2 * std::ssize(stuck) > options_.group) return;
  for (const int member : stuck) {
    for (int row = 0; row < tile.rows(); ++row) {
      Tile::Member& part = tile.members[member * tile.rows() + row];
      part.left_out = true;
      const std::int64_t number = tile.head.first_row + row;
      for (std::int64_t n = start_of_row(number); n < start_of_row(number + 1); ++n) {
        part.left_out_energy += std::norm(arounds[member][before + n - tile.head.first]);
      }
    }
    std::fill(arounds[member].begin(), arounds[member].end(), 0);
  }
}

void Run::condition(std::int64_t number, Conditioner& tools) {
  Held& held = tiles_[number - first_tile_];
  Tile& tile = *held.tile;
  const int members = options_.group;
  const std::int64_t end = tile.head.first + tile.head.length;
  const std::int64_t reach = tools.band || options_.stop_at_noise ? tiling_.window : 0;
  const std::int64_t before = std::min(reach, tile.head.first);
  const std::int64_t after = std::min(reach, length_ - end);
  std::vector<Samples> arounds;
  std::vector<std::vector<std::size_t>> missing(members);
  for (int member = 0; member < members; ++member) {
    find_trends(member, tile, tools);
    arounds.push_back(detrended(member, tile, tile.head.first - before, end + after));
    if (members == 1) break;
    for (const Trend& trend : tile.trends) tile.members.push_back({trend});
    missing[member] = take_missing(arounds.back(), before, tile.head.length);
    tile.head.has_gaps = tile.head.has_gaps || !missing[member].empty();
  }
  if (members > 1) leave_out_stuck(tile, arounds, before);
  for (const NoiseFloor& floor : tools.noise)
    held.frames.push_back(floor.measure(arounds, before, tile.head.length, tools.fourier));
  if (members > 1 && options_.stop_at_noise) {
    held.patterns = sample_patterns(arounds, before, tile.head.length, tools.noise.front().size(), tools.fourier);
  }

  const auto own = [&](int member) { return std::span(arounds[member]).subspan(before, tile.head.length); };
  std::vector<Samples> insides;
  double peak = 0;
  for (int member = 0; member < members; ++member) {
    tile.head.energy += values_of(own(member)).square().sum();
    if (!std::isfinite(tile.head.energy)) throw Error("a window holds a sample that is too large to add up");
    peak = std::max(peak, (tools.band ? 1e-6 : 1) * peak_of(own(member)));
    if (!tools.band) continue;
    const Samples& inside = insides.emplace_back(within_band(arounds[member], reach, before, after, tools));
    peak = std::max(peak, peak_of(inside));
    std::ranges::transform(own(member), inside, own(member).begin(), std::minus());
  }
  tile.head.scale = peak > least_peak ? peak : 0;
  const bool single = options_.precision == Precision::float32;
  tile.samples.reserve(std::size_t{single ? 4U : 8U} * tiling_.planes() * tile.head.length);
  const auto append = single ? append_planes<float> : append_planes<double>;
  for (int member = 0; tools.band && member < members; ++member)
    append(tile, insides[member], planes_, missing[member]);
  for (int member = 0; member < members; ++member) append(tile, own(member), planes_, missing[member]);
}

void Run::estimate_noise(std::int64_t number, const Conditioner& tools) {
  const std::int64_t earliest = std::max<std::int64_t>(number + 1 - tuning::noise_tiles, 0);
  std::vector<const Patterns*> patterns;
  for (std::int64_t other = earliest; other <= number; ++other)
    patterns.push_back(&tiles_[other - first_tile_].patterns);
  const std::vector<Spread> spreads = spread_of(patterns, options_.group);
  for (std::size_t rung = 0; rung < tools.noise.size(); ++rung) {
    std::vector<const NoiseFloor::Frames*> nearby;
    for (std::int64_t other = earliest; other <= number; ++other) {
      nearby.push_back(&tiles_[other - first_tile_].frames[rung]);
    }
    tools.noise[rung].estimate(nearby, spreads, tools.noise.front().size(), tiles_[number - first_tile_].tile->noise);
  }
}

std::shared_ptr<const Tile> Run::tile_at(std::int64_t number) const {
  return number < 0 || number >= tile_count() ? nullptr : tiles_[number - first_tile_].tile;
}

void Run::list_views(const Level& level, std::vector<ViewTask>& tasks) {
  const bool complete = tile_count() > 0 && tiles_.back().tile->is_last();
  for (std::int64_t next = next_row_ / tiling_.tile_rows; next < tile_count(); next = next_row_ / tiling_.tile_rows) {
    ViewTask task{place_, {nullptr, tile_at(next), nullptr, nullptr}, {}, level};
    if (tiling_.overlapping()) {
      // The first pass pairs tiles 0 and 1, so the second has tile 0 alone and then 1 and 2.
      next -= next == 0 ? 1 : 0;
      if (!complete && next + 2 >= tile_count()) return;
      task.tiles = {tile_at(next - 1), tile_at(next), tile_at(next + 1), tile_at(next + 2)};
    }
    tasks.push_back(std::move(task));
    next_row_ = (next + (tiling_.overlapping() ? 2 : 1)) * tiling_.tile_rows;
  }
}

void Run::forget() {
  if (done()) return;
  const std::int64_t needed_tile = std::min(next_row_ / tiling_.tile_rows - 1, tile_count() - tuning::noise_tiles);
  for (; first_tile_ < needed_tile; ++first_tile_) tiles_.pop_front();
  const std::int64_t next = tiling_.start_of_row(std::max(next_row_, tile_count() * tiling_.tile_rows));
  const std::int64_t needed = std::min(next, length_) - (tiling_.overlapping() ? 2 * tiling_.window : 0);
  if (needed <= base_) return;
  for (Values& raw : raw_) raw.erase(raw.begin(), raw.begin() + (needed - base_) * planes_);
  base_ = needed;
}

}  // namespace act::detail
