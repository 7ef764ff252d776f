#include "data/readers/text/pass.hpp"

#include <act/error.hpp>

#include <fmt/core.h>

#include <cmath>

#include "data/readers/limits.hpp"

namespace act::data {

Pass::Pass(Lines& lines, const TableShape& shape, const Timing& timing, const ReadOptions& options,
           std::vector<std::string>& warnings)
    : lines_(lines),
      first_row_(shape.first_row),
      rows_(shape, timing, options, warnings),
      warnings_(warnings),
      is_counted_(timing.counter_column) {
  if (timing.cadence) timeline_.emplace(*timing.cadence);
  lines_.restart();
}

std::optional<Pass::Step> Pass::next(bool may_wait) {
  while (true) {
    if (const auto step = next_held()) return step;
    if (lines_.has_ended()) return {};
    const auto line = may_wait ? lines_.next() : lines_.next(std::chrono::milliseconds(0));
    if (!line && !lines_.has_ended()) return {};
    if (!line || lines_.number() <= first_row_ || !rows_.parse(*line, lines_.number(), lines_.is_unended())) continue;
    if (!timeline_ || std::isnan(rows_.stamp())) return Step{0, rows_.values()};
    timeline_->push(rows_.stamp());
    if (held_.empty()) {
      if (const auto lost = place(lines_.number())) return Step{*lost, rows_.values()};
    }
    held_.push_back({lines_.number(), {rows_.values().begin(), rows_.values().end()}});
  }
}

std::optional<Pass::Step> Pass::next_held() {
  const auto lost = held_.empty() ? std::nullopt : place(held_.front().line);
  if (!lost) return {};
  released_ = std::move(held_.front().values);
  held_.pop_front();
  return Step{*lost, released_};
}

std::optional<std::uint64_t> Pass::place(std::uint64_t line) {
  const bool was_set_back = timeline_->first_setback() != 0;
  const auto lost = timeline_->pop(lines_.has_ended());
  if (timeline_->lost_rows() > max_gap_samples) {
    throw Error(fmt::format("the gaps up to line {} pass the limit of {} samples; --time-column none joins the rows",
                            line, max_gap_samples));
  }
  if (!was_set_back && timeline_->first_setback() != 0 && !is_counted_) {
    warnings_.push_back(
        fmt::format("the time steps back or repeats at line {}; the rows are kept in the file's order", line));
  }
  return lost;
}

}  // namespace act::data
