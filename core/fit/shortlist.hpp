// The candidates of one search, which serve several atoms before the next search is needed.
#pragma once

#include "core/fit/layout.hpp"

namespace act::detail {

/// Thread r of a team owns cells r, r + size, ... After keep_above, its live ones come first and the rest are 0.
template <class Team>
class Shortlist {
 public:
  ACT_HD Shortlist(const Team& team, Candidate* cells, int count) : team_(team), cells_(cells), count_(count) {}

  ACT_HD void clear() const {
    ACT_KEEP_LOOP
    for (int i = team_.rank(); i < count_; i += Team::size()) cells_[i] = 0;
  }

  /// Drops what scores below `share` of a fresh search's best, and returns the best score.
  [[nodiscard]] ACT_HD float keep_above(float share) const {
    Candidate top = 0;
    ACT_KEEP_LOOP
    for (int i = team_.rank(); i < count_; i += Team::size()) top = larger(top, cells_[i]);
    const float top_score = score_of(team_.max(top));
    int end = team_.rank();
    ACT_KEEP_LOOP
    for (int i = team_.rank(); i < count_; i += Team::size()) {
      const Candidate candidate = cells_[i];
      cells_[i] = 0;
      if (candidate == 0 || score_of(candidate) < share * top_score) continue;
      cells_[end] = candidate;
      end += Team::size();
    }
    return top_score;
  }

  /// The best candidate that ranks below `ceiling`, or 0.
  [[nodiscard]] ACT_HD Candidate best(Candidate ceiling = ~Candidate(0)) const {
    Candidate top = 0;
    ACT_KEEP_LOOP
    for (int i = team_.rank(); i < count_ && cells_[i] != 0; i += Team::size()) {
      if (cells_[i] < ceiling) top = larger(top, cells_[i]);
    }
    return team_.max(top);
  }

  /// Rescores those from `least` up, several at once. No score may be 0.
  template <class Prepare, class Score>
  ACT_HD void rescore(Candidate least, Prepare prepare, Score score) const {
    team_.sync();
    team_.rescore(
        cells_, count_, [least](Candidate cell) { return cell >= least; }, prepare, score);
    team_.sync();
  }

 private:
  Team team_;
  Candidate* cells_;
  int count_;
};

}  // namespace act::detail
