// One walk through a table, which gives its rows and the rows lost between them.
#pragma once

#include <deque>

#include "data/readers/text/lines.hpp"
#include "data/readers/text/rows.hpp"

namespace act::data {

class Pass {
 public:
  struct Step {
    std::uint64_t lost = 0;          ///< before this row
    std::span<const double> values;  ///< valid until the next step
  };

  Pass(Lines& lines, const TableShape& shape, const Timing& timing, const ReadOptions& options,
       std::vector<std::string>& warnings);

  /// Empty at the end, or if a pipe has nothing more and `may_wait` is false.
  std::optional<Step> next(bool may_wait);

  [[nodiscard]] const std::optional<Timeline>& timeline() const { return timeline_; }

 private:
  /// A row waits here while later stamps decide whether rows were lost before it.
  struct HeldRow {
    std::uint64_t line = 0;
    std::vector<double> values;
  };

  std::optional<Step> next_held();
  std::optional<std::uint64_t> place(std::uint64_t line);

  Lines& lines_;
  std::uint64_t first_row_;
  RowParser rows_;
  std::vector<std::string>& warnings_;
  bool is_counted_;
  std::optional<Timeline> timeline_;
  std::deque<HeldRow> held_;
  std::vector<double> released_;
};

}  // namespace act::data
