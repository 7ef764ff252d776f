#include "core/pursuit/shared_report.hpp"

#include <algorithm>

#include "core/fit/shared_fit.hpp"
#include "core/pursuit/report.hpp"
#include "core/pursuit/rounding.hpp"

namespace act::detail {
namespace {

/// The view as it would be if this channel had found its part of each atom alone.
void single_out(const ViewTask& task, const Fitted& fitted, int member, int channels,
                std::span<const std::shared_ptr<Tile>> tiles, Fitted& own) {
  own.atoms = fitted.atoms;
  for (std::size_t i = 0; i < own.atoms.size(); ++i) {
    const Load<double>& load = fitted.loads[i * channels + member];
    own.atoms[i].shape.time += load.lag;
    own.atoms[i].amplitude = own.atoms[i].amplitude * load.amplitude;
    own.atoms[i].energy *= load.share;
  }
  own.rows.clear();
  for (int place = 1; place <= 2; ++place) {
    const Tile* tile = task.tiles[place].get();
    for (int i = 0; tile != nullptr && i < tile->rows(); ++i) {
      const Tile::Member& part = tile->members[member * tile->rows() + i];
      tiles[place]->trends[i] = part.trend;
      const StopReason stop = fitted.rows[own.rows.size()].stop;
      Row& row = own.rows.emplace_back(fitted.member_rows[own.rows.size() * channels + member]);
      row.stop = part.left_out ? StopReason::silent : stop;
      row.signal_energy += part.left_out_energy;
      row.residual_energy += part.left_out_energy;
    }
  }
}

/// The rows of one atom are `stride` apart. Every channel tells of the shape, and the rest is given that shape.
void pool_errors(const Options& options, std::span<Atom> rows, std::size_t stride) {
  for (const auto part : {&AtomErrors::time, &AtomErrors::frequency, &AtomErrors::width, &AtomErrors::chirp}) {
    double information = 0;
    for (std::size_t i = 0; i < rows.size(); i += stride) {
      if (rows[i].error.*part > 0) information += 1 / square(rows[i].error.*part);
    }
    for (std::size_t i = 0; information > 0 && i < rows.size(); i += stride) {
      rows[i].error.*part = 1 / std::sqrt(information);
    }
  }
  const bool locked = options.shared == Sharing::locked;
  const double parts = options.complex ? 2 : 1;
  const Shape<double> shape{0, rows[0].frequency, rows[0].width, rows[0].chirp};
  const double pitch = locked || options.phase == Phase::zero ? two_pi<double> * shape.frequency : 0;
  const double sharpness =
      std::sqrt(squared_bandwidth(shape, static_cast<double>(options.window) / options.rate) + square(pitch));
  double power = 0;
  for (std::size_t i = 0; i < rows.size(); i += stride) power += rows[i].snr > 0 ? square(rows[i].snr) : 0;
  for (std::size_t i = 0; i < rows.size(); i += stride) {
    Atom& row = rows[i];
    if (!(row.snr > 0)) continue;
    const double relative = 1 / (row.snr * std::sqrt(parts));
    row.error.amplitude = row.amplitude * relative;
    if (options.phase == Phase::free) row.error.phase = locked ? 1 / std::sqrt(parts * power) : relative;
    if (options.max_delay) row.error.time = relative / sharpness;
  }
}

/// Appends the rows of a view and their atoms: where channels share those, for each channel in turn.
void report_fit(const Problem& problem, const ViewTask& task, const Fitted& fitted, Result& result) {
  const int channels = problem.options.group;
  if (channels == 1) return report_view(problem, task, fitted, result);
  ViewTask alone = task;
  std::array<std::shared_ptr<Tile>, 4> tiles;
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    if (task.tiles[i] != nullptr)
      tiles[i] = std::make_shared<Tile>(Tile{task.tiles[i]->head, task.tiles[i]->trends, {}, {}, {}});
    alone.tiles[i] = tiles[i];
  }
  const std::size_t first = result.atoms.size();
  Fitted own;
  for (int member = 0; member < channels; ++member) {
    alone.run.channel = task.run.channel * channels + member;
    single_out(task, fitted, member, channels, tiles, own);
    report_view(problem, alone, own, result);
  }
  const std::size_t count = (result.atoms.size() - first) / channels;
  for (std::size_t i = 0; i < count; ++i)
    pool_errors(problem.options, std::span(result.atoms).subspan(first + i), count);
  for (Atom& row : std::span(result.atoms).subspan(first)) round_to_precision(row, problem.options);
}

}  // namespace

std::vector<Result> report_fits(const Problem& problem, std::span<const ViewTask> tasks,
                                const std::function<const Fitted&(std::size_t)>& fit_of) {
  const std::size_t each = std::clamp<std::size_t>(tasks.size() / problem.pool.size(), 4, 128);
  std::vector<Result> parts((tasks.size() + each - 1) / each);
  problem.pool.for_each(parts.size(), [&](std::size_t number, int) {
    const std::size_t last = std::min((number + 1) * each, tasks.size());
    std::size_t atoms = 0;
    for (std::size_t v = number * each; v < last; ++v) atoms += fit_of(v).atoms.size();
    parts[number].atoms.reserve(atoms * problem.options.group);
    for (std::size_t v = number * each; v < last; ++v) report_fit(problem, tasks[v], fit_of(v), parts[number]);
  });
  return parts;
}

}  // namespace act::detail
