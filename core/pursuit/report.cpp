#include "core/pursuit/report.hpp"

#include <act/error.hpp>

#include <algorithm>
#include <limits>

#include "core/condition/band_filter.hpp"
#include "core/dictionary/user_dictionary.hpp"
#include "core/pursuit/appraisal.hpp"
#include "core/pursuit/rounding.hpp"

namespace act::detail {
namespace {

constexpr double cut_within_widths = 3;
constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

double seconds(std::int64_t samples, double rate) { return static_cast<double>(samples) / rate; }

/// Whether the atom is still strong at an end of its run, of which it has the samples [first, last).
bool is_cut(const Atom& atom, std::int64_t first, std::int64_t last, double rate) {
  if (std::isnan(atom.width)) return atom.cut;  // a user's atom, which its back end has judged
  const double strong = cut_within_widths * atom.width;
  const double half_sample = 0.5 / rate;
  return std::max(atom.start, atom.time - strong) < seconds(first, rate) + half_sample ||
         std::min(atom.end, atom.time + strong) > seconds(last, rate) - half_sample;
}

template <class Real>
Lags lags_of(const Complex<Real> (&sums)[noise_lags], double scale) {
  Lags lags;
  for (int lag = 0; lag < noise_lags; ++lag) lags[lag] = Complex<double>{sums[lag].re, sums[lag].im} * square(scale);
  return lags;
}

/// Of every atom that the view holds, in their order.
Appraisal appraise_view(const Problem& problem, const ViewTask& task, const Fitted& fitted) {
  Appraisal appraisal(problem, fitted.atoms.size());
  for (const Placed<double>& atom : fitted.atoms) appraisal.add(atom, atom.scale, atom.origin, atom.range, atom.row);
  const Tile::Head& head = (task.tiles[1] != nullptr ? task.tiles[1] : task.tiles[2])->head;
  std::int64_t number = head.first_row;
  for (const Row& row : fitted.rows) {
    const std::int64_t first = std::max(problem.tiling.start_of_row(number) - problem.tiling.margin, head.first);
    appraisal.measure_noise(number++, lags_of(row.autocorrelation, row.noise_scale), first, row.noise_samples);
  }
  appraisal.couple_atoms();
  return appraisal;
}

template <class Real>
void report_windows(const Problem& problem, std::span<const WindowState<Real>> states, const Component<Real>* atoms,
                    std::size_t stride, Result& result) {
  constexpr std::size_t together = 32;
  std::vector<std::size_t> firsts{result.atoms.size()};
  for (const WindowState<Real>& state : states) {
    result.windows.push_back(summarise_window(state, problem.options));
    firsts.push_back(firsts.back() + state.atoms);
  }
  result.atoms.resize(firsts.back());
  problem.pool.for_each((states.size() + together - 1) / together, [&](std::size_t part, int) {
    for (std::size_t w = part * together; w < std::min((part + 1) * together, states.size()); ++w) {
      const WindowState<Real>& state = states[w];
      if (state.atoms == 0) continue;
      Appraisal appraisal(problem, state.atoms);
      for (int i = 0; i < state.atoms; ++i) appraisal.add(atoms[w * stride + i], state.scale, 0, {0, state.length}, 0);
      appraisal.measure_noise(0, lags_of(state.autocorrelation, state.scale), 0, state.length);
      appraisal.couple_atoms();
      for (int i = 0; i < state.atoms; ++i) result.atoms[firsts[w] + i] = appraisal.atom(i);
    }
  });
}

}  // namespace

template <class Real>
WindowSummary summarise_window(const WindowState<Real>& state, const Options& options) {
  if (!state.finite) throw Error("a window holds a sample that is not a finite number, or too large to add up");
  const double rate = options.rate;
  WindowSummary summary;
  summary.end = state.length / rate;
  summary.trend = {{state.offset.re, state.offset.im}, {state.slope.re * rate, state.slope.im * rate}};
  summary.signal_energy = state.signal_energy * square(state.scale);
  summary.residual_energy = state.residual_energy * square(state.scale);
  summary.band_signal_energy = leaves_out_frequencies(options) ? unknown : summary.signal_energy;
  summary.band_residual_energy = leaves_out_frequencies(options) ? unknown : summary.residual_energy;
  summary.atoms = state.atoms;
  summary.stop = state.stop;
  return summary;
}

template <class Real>
Report report_of(const Problem& problem, std::span<const WindowState<Real>> states, const Component<Real>* atoms,
                 std::size_t stride, const Timing& timing) {
  return [&problem, stride, timing, kept_states = std::vector(states.begin(), states.end()),
          kept_atoms = std::vector(atoms, atoms + states.size() * stride)](Result& result) {
    report_windows<Real>(problem, kept_states, kept_atoms.data(), stride, result);
    result.timing += timing;
  };
}

void place_windows(const Options& options, std::span<const WindowTask> tasks, Result& result) {
  auto atom = result.atoms.begin();
  auto summary = result.windows.begin();
  for (const auto& [input, owner, run, number, run_length] : tasks) {
    const std::int64_t first = run.first_sample + number * static_cast<std::int64_t>(options.window);
    summary->start = seconds(first, options.rate);
    summary->end = seconds(first + input.length, options.rate);
    summary->number = run.first_window + number;
    summary->channel = run.channel;
    for (const auto last = atom + summary->atoms; atom != last; ++atom) {
      atom->time += summary->start;
      atom->start = summary->start;
      atom->end = summary->end;
      atom->cut = is_cut(*atom, run.first_sample, run.first_sample + run_length, options.rate);
      atom->window = summary->number;
      atom->channel = run.channel;
      round_to_precision(*atom, options);
    }
    ++summary;
  }
}

void append(Result& result, const Result& more) {
  result.atoms.insert(result.atoms.end(), more.atoms.begin(), more.atoms.end());
  result.windows.insert(result.windows.end(), more.windows.begin(), more.windows.end());
  result.timing += more.timing;
}

void report_view(const Problem& problem, const ViewTask& task, const Fitted& fitted, Result& result) {
  const Options& options = problem.options;
  const std::int64_t base = task.run.first_sample;
  std::int64_t run_end = std::numeric_limits<std::int64_t>::max();
  for (const auto& tile : task.tiles) {
    if (tile == nullptr || tile->head.following == (problem.tiling.overlapping() ? problem.tiling.window : 1)) continue;
    run_end = base + tile->head.first + tile->head.length + tile->head.following;
  }
  const UserDictionary* users = as_user_dictionary(*problem.dictionary);
  const bool band_unknown = !problem.tiling.views.band && leaves_out_frequencies(options);
  const auto appraisal = users != nullptr ? std::nullopt : std::optional(appraise_view(problem, task, fitted));
  const Row* row = fitted.rows.data();
  for (const Tile* tile : {task.tiles[1].get(), task.tiles[2].get()}) {
    for (int i = 0; tile != nullptr && i < tile->rows(); ++i, ++row) {
      const std::int64_t number = tile->head.first_row + i;
      const std::int64_t first = problem.tiling.start_of_row(number);
      const std::int64_t last =
          i + 1 < tile->rows() ? problem.tiling.start_of_row(number + 1) : tile->head.first + tile->head.length;
      const auto is_reported = [number](const Placed<double>& atom) {
        return atom.row == number && atom.standing == Standing::kept;
      };
      const auto count =
          static_cast<std::uint32_t>(std::count_if(fitted.atoms.begin(), fitted.atoms.end(), is_reported));
      const WindowSummary& summary = result.windows.emplace_back(WindowSummary{
          seconds(base + first, options.rate), seconds(base + last, options.rate), tile->trends[i], row->signal_energy,
          row->residual_energy, task.run.first_window + number, task.run.channel, count, row->stop,
          band_unknown ? unknown : row->band_signal_energy, band_unknown ? unknown : row->band_residual_energy});
      if (count == 0) continue;

      for (const Placed<double>& placed : fitted.atoms) {
        if (!is_reported(placed)) continue;
        Atom& atom = result.atoms.emplace_back(appraisal ? appraisal->atom(&placed - fitted.atoms.data())
                                                         : users->atom_of(placed, placed.scale));
        atom.time += seconds(base + placed.origin, options.rate);
        atom.start = seconds(base + placed.origin + placed.range.first, options.rate);
        atom.end = seconds(base + placed.origin + placed.range.last, options.rate);
        atom.cut = is_cut(atom, base, run_end, options.rate);
        atom.window = summary.number;
        atom.channel = summary.channel;
        round_to_precision(atom, options);
      }
    }
  }
}

template WindowSummary summarise_window(const WindowState<float>&, const Options&);
template WindowSummary summarise_window(const WindowState<double>&, const Options&);
template Report report_of(const Problem&, std::span<const WindowState<float>>, const Component<float>*, std::size_t,
                          const Timing&);
template Report report_of(const Problem&, std::span<const WindowState<double>>, const Component<double>*, std::size_t,
                          const Timing&);

}  // namespace act::detail
