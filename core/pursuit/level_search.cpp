#include "core/pursuit/level_search.hpp"

#include <algorithm>
#include <limits>

#include "core/pursuit/fit_settings.hpp"

namespace act::detail {
namespace {

constexpr double steps_an_octave = 16;
constexpr double lowest_level = std::numeric_limits<double>::min();
/// After this many sweeps that add no atom, each falls twice as far as the last.
constexpr int barren_patience = 3;

int step_of(double level) { return static_cast<int>(std::floor(std::log2(level) * steps_an_octave)); }
double level_of(int step) { return std::exp2(step / steps_an_octave); }

Level descending_to(double level) { return {level, tuning::weakest_in_descent * level, false, false}; }

}  // namespace

void Totals::add(const Fitted& fitted) {
  for (const Placed<double>& atom : fitted.atoms) atoms += atom.standing == Standing::kept ? 1 : 0;
  for (const Row& row : fitted.rows) {
    signal += row.signal_energy;
    residual += row.residual_energy;
    band_signal += row.band_signal_energy;
    band_residual += row.band_residual_energy;
    if (row.stop != StopReason::level || !(row.top > 0)) continue;
    top = std::max(top, row.top);
    if (row.searched) ++tops[step_of(row.top)];
  }
}

LevelSearch::LevelSearch(const Options& options, double loudest)
    : options_(options), level_(std::max(loudest * descent_pace(options).first_level, lowest_level)) {
  step_.level = descending_to(level_);
}

double LevelSearch::shortfall(const Totals& totals) const {
  if (options_.atoms) return static_cast<double>(*options_.atoms) - totals.atoms;
  // The margin is for the rounding error in the fit's own sums.
  const double share = std::pow(10, -(*options_.total_snr + 0.001) / 10);
  const bool band_forbids = totals.residual - totals.band_residual >= share * totals.signal;
  return band_forbids ? totals.band_residual - share * totals.band_signal : totals.residual - share * totals.signal;
}

bool LevelSearch::judge(Totals totals) {
  const bool trimming = step_.level.last;
  if (options_.total_snr && step_.dropped > 0 && shortfall(totals) > 0) {
    boldness_ /= 2;
    trim();
    return false;
  }
  const double added = totals.atoms - kept_.atoms;
  if (!trimming && kept_.atoms >= 8 && added > 0) {
    const double fall = level_ / step_.level.attempt;
    if (fall > 1.3) growth_ = std::clamp(std::log(totals.atoms / kept_.atoms) / std::log(fall), 0.3, 4.0);
    yield_ = std::clamp((kept_.band_residual - totals.band_residual) / added * std::sqrt(fall) / level_, 1.0, 3.0);
  }
  if (!trimming) {
    level_ = step_.level.attempt;
    barren_ = totals.atoms > most_atoms_ ? 0 : barren_ + 1;
    most_atoms_ = std::max(most_atoms_, totals.atoms);
  }
  kept_ = std::move(totals);
  final_ = trimming;
  // A row's top may be a candidate that never makes an atom, such as the step where a steady one ends.
  const bool more_to_find = kept_.top > 0 && level_ > lowest_level;
  // Polishing may lose a trace of the SNR that the descent had reached.
  const bool lacking = shortfall(kept_) > 0 && more_to_find && !(trimming && options_.atoms);
  lacking ? descend() : trim();
  return true;
}

/// Goes as far as the counts so far and the rows' tops suggest, but by at most a fixed step.
void LevelSearch::descend() {
  const int highest = step_of(std::min(level_, kept_.top)) - (kept_.top < level_ ? 0 : 1);
  const int lowest = highest - static_cast<int>(descent_pace(options_).octaves * steps_an_octave);
  double rows = 0;
  double added = 0;
  double taken = 0;
  double enough = std::numeric_limits<double>::infinity();
  auto tops = kept_.tops.rbegin();
  int step = highest;
  for (; step > lowest; --step) {
    for (; tops != kept_.tops.rend() && tops->first >= step; ++tops) rows += tops->second;
    const double expected =
        std::max(rows / 2, kept_.atoms * (std::pow(std::min(level_, kept_.top) / level_of(step), growth_) - 1));
    taken += yield_ * level_of(step) * (expected - std::exchange(added, expected));
    if ((options_.atoms ? added : taken) >= shortfall(kept_)) {
      enough = std::min(enough, added + tuning::overshoot * (kept_.atoms + added) + 1);
    }
    if (added >= enough) break;
  }
  const double octaves = barren_ < barren_patience ? 0 : std::exp2(barren_ - barren_patience);
  step_ = {descending_to(std::max(level_of(step) * std::exp2(-octaves), lowest_level))};
}

void LevelSearch::trim() {
  const double spare = -shortfall(kept_);
  const double never = std::numeric_limits<double>::infinity();
  step_ = {{never, 0, false, true}, std::max(spare, 0.0)};
  if (options_.atoms) {
    step_.dropped += spare > 0 ? trims_ : 0;  // atoms that tie are dropped together or not at all
  } else {
    const bool worth_it = spare * boldness_ > level_ * std::max(0.5, descent_pace(options_).least_trim * kept_.atoms);
    step_.dropped *= worth_it && trims_ < tuning::most_trims ? boldness_ : 0;
  }
  done_ = final_ && step_.dropped == 0;
  ++trims_;
}

}  // namespace act::detail
