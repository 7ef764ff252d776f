#include "core/pursuit/view_work.hpp"

#include <algorithm>
#include <limits>

namespace act::detail {
namespace {

/// Until the number of views is known, earlier lists are numbered from here.
constexpr int first_earlier = 1 << 30;

/// The place of `item` if it is among the last few of `items`, or else their end.
template <class Item>
std::size_t find_recent(const std::vector<const Item*>& items, const Item* item) {
  const auto recent = items.end() - std::min<std::ptrdiff_t>(std::ssize(items), 3);
  return std::find(recent, items.end(), item) - items.begin();
}

void ration(const Tiling& tiling, View& view) {
  const int bounds[4] = {0, view.centre[0], view.centre[1], view.rows};
  const auto before = [&](int row) {
    return tiling.ration_before(view.first_row + row, row == view.rows && view.beyond[1] == 0);
  };
  for (int zone = 0; zone < 3; ++zone) {
    // The first pass has had the duty for the second's outer rows.
    const bool closed = view.concludes && zone != 1;
    view.allowance[zone] = !tiling.rationed ? std::numeric_limits<int>::max()
                           : closed         ? -1
                                            : static_cast<int>(before(bounds[zone + 1]) - before(bounds[zone]));
  }
}

}  // namespace

std::vector<std::size_t> cut_into_batches(std::span<const ViewTask> tasks, std::size_t capacity, std::size_t lanes) {
  const auto views_for = [&](std::size_t i, bool begins) -> std::size_t {
    const auto& tiles = tasks[i].tiles;
    return tiles[0] != nullptr && tiles[2] != nullptr && (begins || tasks[i - 1].tiles[2] != tiles[0]) ? 2 : 1;
  };
  std::size_t total = 0;
  for (std::size_t i = 0; i < tasks.size(); ++i) total += views_for(i, i == 0);
  const std::size_t rounds = std::max<std::size_t>((total + lanes * (capacity - 1) - 1) / (lanes * (capacity - 1)), 1);
  const std::size_t even = std::min(capacity, std::max<std::size_t>(total / (rounds * lanes) + 3, 32));

  std::vector<std::size_t> firsts;
  for (std::size_t i = 0, views = 0; i < tasks.size(); ++i) {
    if (i == 0 || (views += views_for(i, false)) > even) {
      firsts.push_back(i);
      views = views_for(i, true);
    }
  }
  firsts.push_back(tasks.size());
  return firsts;
}

ViewWork::TilePlace ViewWork::place(const Tiling& tiling, const Tile& tile, const Fitted* earlier, bool is_second) {
  if (const std::size_t found = find_recent(tiles_, &tile); found < tiles_.size()) return places_[found];
  tiles_.push_back(&tile);
  const std::size_t value_bytes = tile.samples.size() / tile.head.length / tiling.planes();
  places_.push_back({sample_bytes_ / value_bytes, static_cast<int>(rows.size()), noise.size()});
  sample_bytes_ += tile.samples.size();
  noise.insert(noise.end(), tile.noise.begin(), tile.noise.end());
  if (earlier == nullptr) {
    Row unseen{};
    unseen.top = std::numeric_limits<double>::infinity();
    rows.insert(rows.end(), tile.rows(), unseen);
  } else {
    const auto first = is_second ? earlier->rows.end() - tile.rows() : earlier->rows.begin();
    rows.insert(rows.end(), first, first + tile.rows());
  }
  return places_.back();
}

int ViewWork::list_of(const Fitted* earlier) {
  if (earlier == nullptr) return -1;
  const std::size_t found = find_recent(earlier_, earlier);
  if (found == earlier_.size()) earlier_.push_back(earlier);
  return first_earlier + static_cast<int>(found);
}

/// Of the task's tiles number `first` and `first + 1`.
View ViewWork::view_of(const Tiling& tiling, const ViewTask& task, int first,
                       const std::array<TilePlace, 4>& places) const {
  const int lead = task.tiles[first] != nullptr ? first : first + 1;
  const int tail = task.tiles[first + 1] != nullptr ? first + 1 : first;
  View view{};
  view.first = task.tiles[lead]->head.first;
  view.first_row = task.tiles[lead]->head.first_row;
  view.head = view.first == 0 ? static_cast<int>(tiling.margin) : 0;
  view.row_at = places[lead].row_at;
  // The run's first tile has too little before it to judge the noise by.
  view.noise_at = places[lead == 2 && first == 1 && task.tiles[3] != nullptr ? 3 : tail].noise_at;
  for (int i = lead; i <= tail; ++i) {
    const Tile& tile = *task.tiles[i];
    view.tiles[i - lead] = {places[i].at, tile.head.length, tile.head.scale};
    view.length += tile.head.length;
    view.rows += tile.rows();
    view.has_gaps = view.has_gaps || tile.head.has_gaps;
  }
  const int hop = tiling.views.hop;
  view.lead = (hop - view.head % hop) % hop;
  view.strips = (view.length + view.lead + hop - 1) / hop;
  view.concludes = first == 1;
  for (int i = view.concludes ? 0 : lead; i <= (view.concludes ? 3 : tail); ++i) {
    if (task.tiles[i] != nullptr) view.reference = std::max(view.reference, task.tiles[i]->head.energy);
  }
  const int middle = lead == first ? tiling.tile_rows : 0;
  const int half = tiling.overlapping() ? tiling.tile_rows / 2 : 1;
  view.centre[0] = std::clamp(middle - half, 0, view.rows);
  view.centre[1] = std::min(middle + half, view.rows);
  if (tiling.overlapping()) {
    view.beyond[0] = static_cast<int>(std::min(view.first, tiling.window));
    view.beyond[1] = task.tiles[tail]->head.following;
  }
  view.followed = !view.concludes || !task.level.last;
  view.defers = view.followed && task.level.attempt < std::numeric_limits<double>::infinity();
  view.level = task.level;
  ration(tiling, view);
  return view;
}

void ViewWork::lay_out(const Tiling& tiling, std::span<const ViewTask> tasks) {
  views.clear();
  rows.clear();
  noise.clear();
  tiles_.clear();
  places_.clear();
  earlier_.clear();
  sample_bytes_ = 0;
  members_ = tiling.channels > 1 ? tiling.channels : 0;

  std::vector<View> seconds;
  const Tile* latest = nullptr;  // the first tile of the last view of the first pass
  for (const ViewTask& task : tasks) {
    std::array<TilePlace, 4> places{};
    for (int i = 0; i < 4; ++i) {
      if (task.tiles[i] != nullptr) places[i] = place(tiling, *task.tiles[i], task.earlier[(i + 1) / 2], i % 2 == 0);
    }
    View second = view_of(tiling, task, 1, places);
    second.sources[0] = tiling.overlapping() ? -1 : list_of(task.earlier[1]);
    second.sources[1] = -1;
    for (int side = 0; side < 2; ++side) {
      if (task.tiles[2 * side] == nullptr) continue;
      if (std::exchange(latest, task.tiles[2 * side].get()) != task.tiles[2 * side].get()) {
        View& view = views.emplace_back(view_of(tiling, task, 2 * side, places));
        view.sources[0] = list_of(task.earlier[side]);
        view.sources[1] = list_of(task.earlier[side + 1]);
      }
      second.sources[side] = static_cast<int>(views.size()) - 1;
    }
    seconds.push_back(second);
  }

  first_pass = views.size();
  views.insert(views.end(), seconds.begin(), seconds.end());
  lists.clear();
  std::size_t at = 0;
  for (View& view : views) {
    for (int& source : view.sources)
      source += source < first_earlier ? 0 : static_cast<int>(views.size()) - first_earlier;
    lists.push_back({std::exchange(at, at + tiling.views.capacity), 0});
  }
  earlier_atoms = 0;
  for (const Fitted* fitted : earlier_) {
    lists.push_back({at + earlier_atoms, static_cast<int>(fitted->atoms.size())});
    earlier_atoms += fitted->atoms.size();
  }
}

}  // namespace act::detail
