#include "core/pursuit/descent.hpp"

#include <algorithm>
#include <bit>

#include "core/pursuit/shared_report.hpp"

namespace act::detail {
namespace {

constexpr std::size_t samples_in_a_chunk = std::size_t{1} << 17;

/// Orders atoms by energy. Their places break the ties that a repeating signal gives.
std::uint64_t rank_of(const Placed<double>& atom, const RunPlace& run) {
  const auto place = static_cast<std::uint64_t>(run.first_sample + atom.origin) + (std::uint64_t{atom.index} << 32);
  return std::bit_cast<std::uint64_t>(atom.energy * square(atom.scale)) ^ (place * 0x9E3779B97F4A7C15 >> 40);
}

void read_fit(const Spool& spool, std::uint64_t& at, Fitted& fitted) {
  spool.read(at, fitted.atoms);
  spool.read(at, fitted.rows);
  spool.read(at, fitted.loads);
  spool.read(at, fitted.member_rows);
}

/// The weakest atoms whose weights add up to at most a budget, found by narrowing a range of ranks pass by pass.
class RankSearch {
 public:
  explicit RankSearch(double budget) : budget_(budget) {}

  [[nodiscard]] std::uint64_t first_kept() const { return low_; }

  void add(std::uint64_t rank, double weight) {
    if (rank < low_ || (rank - low_) >> shift_ >= bins_.size()) return;
    Bin& bin = bins_[(rank - low_) >> shift_];
    bin = {bin.weight + weight, bin.count + 1};
  }

  /// Ends a pass, and returns whether another is needed.
  bool narrow() {
    auto bin = bins_.begin();
    for (; bin + 1 != bins_.end() && bin->weight <= budget_; ++bin, low_ += std::uint64_t{1} << shift_) {
      budget_ -= bin->weight;
    }
    const bool settled = bin->count <= 1 || shift_ < bits;
    shift_ -= bits;
    bins_.assign(bins_.size(), {});
    return !settled;
  }

 private:
  struct Bin {
    double weight = 0;
    std::size_t count = 0;
  };
  static constexpr int bits = 9;

  double budget_;
  std::uint64_t low_ = 0;
  int shift_ = 63 - bits;
  std::vector<Bin> bins_{std::size_t{1} << bits};
};

}  // namespace

void Descent::store(std::span<const ViewTask> tasks) {
  if (!tiles_) tiles_ = std::make_shared<Spool>();
  const Tiling& tiling = engine_.problem().tiling;
  const std::size_t most_views = std::max<std::size_t>(samples_in_a_chunk / tiling.view_length() / tiling.channels, 8);
  for (const ViewTask& task : tasks) {
    Channel& channel = channels_[task.run.channel];
    const bool begins = &task == tasks.data() || stored_.back().views == most_views ||
                        stored_.back().run.channel != task.run.channel ||
                        stored_.back().run.first_sample != task.run.first_sample;
    if (begins) {
      stored_.push_back({task.run, 0, tiles_, tiles_->size(), 0, {}, {}});
      ++channel.chunks;
    }
    ++stored_.back().views;
    const std::span<const std::shared_ptr<const Tile>> tiles(task.tiles);
    for (const auto& tile : tiling.overlapping() ? tiles.last(begins ? 4 : 2) : tiles.subspan(1, 1)) {
      const Tile none;
      const Tile& written = tile != nullptr ? *tile : none;
      tiles_->write(&written.head, sizeof written.head);
      tiles_->write(written.trends);
      tiles_->write(written.samples);
      tiles_->write(written.members);
      channel.loudest = std::max(channel.loudest, written.head.energy);
    }
    stored_.back().tiles_end = tiles_->size();
  }
}

std::vector<Fitted> Descent::fits_of(const Chunk& chunk) {
  std::vector<Fitted> fits(chunk.views + 2);
  if (!chunk.fits.spool) return fits;
  std::uint64_t at = chunk.fits.first;
  const Spool spool = chunk.fits.spool->in_memory(at, chunk.fits.end);
  for (std::size_t view = 1; view <= chunk.views; ++view) read_fit(spool, at, fits[view]);
  return fits;
}

std::vector<Fitted> Descent::load(const Chunk& chunk, std::span<ViewTask> tasks) const {
  const bool overlapping = engine_.problem().tiling.overlapping();
  std::vector<std::shared_ptr<Tile>> tiles(overlapping ? 2 * chunk.views + 2 : chunk.views);
  std::uint64_t at = chunk.tiles_at;
  const Spool spool = chunk.tiles->in_memory(at, chunk.tiles_end);
  for (auto& tile : tiles) {
    tile = std::make_shared<Tile>();
    spool.read(at, &tile->head, sizeof tile->head);
    spool.read(at, tile->trends);
    spool.read(at, tile->samples);
    spool.read(at, tile->members);
    if (tile->rows() == 0) tile.reset();
  }
  std::vector<Fitted> fits = fits_of(chunk);
  if (chunk.fits.spool && chunk.before != nullptr) read_fit(*chunk.fits.spool, at = chunk.before->fits.last, fits[0]);
  if (chunk.fits.spool && chunk.after != nullptr)
    read_fit(*chunk.fits.spool, at = chunk.after->fits.first, fits.back());

  const auto fit = [&](std::size_t i) { return fits[i].rows.empty() ? nullptr : &fits[i]; };
  for (std::size_t view = 0; view < chunk.views; ++view) {
    ViewTask& task = tasks[view] = {chunk.run, {}, {fit(view), fit(view + 1), fit(view + 2)}, {}};
    for (std::size_t i = 0; i < 4; ++i) {
      task.tiles[i] = overlapping ? tiles[2 * view + i] : i == 1 ? tiles[view] : nullptr;
    }
  }
  return fits;
}

Descent::Loaded Descent::load(std::span<Chunk* const> chunks) const {
  std::vector<std::size_t> firsts{0};
  for (const Chunk* chunk : chunks) firsts.push_back(firsts.back() + chunk->views);
  Loaded loaded{std::vector<ViewTask>(firsts.back()), std::vector<std::vector<Fitted>>(chunks.size())};
  engine_.problem().pool.for_each(chunks.size(), [&](std::size_t i, int) {
    loaded.fits[i] = load(*chunks[i], std::span(loaded.tasks).subspan(firsts[i], chunks[i]->views));
  });
  return loaded;
}

void Descent::choose_dropped(std::span<const Chunk> chunks) {
  std::map<std::uint32_t, RankSearch> searches;
  for (auto& [number, channel] : channels_) {
    channel.weakest_kept = 0;
    if (channel.search && !channel.search->done() && channel.search->step().dropped > 0) {
      searches.emplace(number, channel.search->step().dropped);
    }
  }
  const bool by_count = engine_.problem().options.atoms.has_value();
  while (!searches.empty()) {
    for (const Chunk& chunk : chunks) {
      const auto search = searches.find(chunk.run.channel);
      if (search == searches.end()) continue;
      for (const Fitted& fitted : fits_of(chunk)) {
        for (const Placed<double>& atom : fitted.atoms) {
          if (atom.standing != Standing::kept) continue;
          search->second.add(rank_of(atom, chunk.run), by_count ? 1 : atom.energy * square(atom.scale));
        }
      }
    }
    for (auto search = searches.begin(); search != searches.end();) {
      const bool more = search->second.narrow();
      channels_.at(search->first).weakest_kept = search->second.first_kept();
      search = more ? std::next(search) : searches.erase(search);
    }
  }
}

void Descent::sweep(std::span<Chunk> chunks, const std::function<void()>& pulse, Timing& timing) {
  const auto spool = std::make_shared<Spool>();
  for (auto next = chunks.begin(); next != chunks.end();) {
    std::vector<Chunk*> taken;
    std::vector<Chunk*> owners;  // of each view
    for (; next != chunks.end() && owners.size() < views_at_once(); ++next) {
      if (is_active(*next)) owners.insert(owners.end(), next->views, taken.emplace_back(&*next));
    }
    auto [tasks, fits] = load(taken);
    for (std::size_t i = 0; i < taken.size(); ++i) {
      const std::uint64_t weakest = channels_.at(taken[i]->run.channel).weakest_kept;
      for (Fitted& fitted : fits[i]) {
        for (Placed<double>& atom : fitted.atoms) {
          if (atom.standing == Standing::kept && rank_of(atom, taken[i]->run) < weakest)
            atom.standing = Standing::dropped;
        }
      }
    }
    for (ViewTask& task : tasks) task.level = channels_.at(task.run.channel).search->step().level;
    pulse();
    Pending pending;
    engine_.pursue(tasks, false, true, pending);
    pending.wait();
    for (auto owner = owners.begin(); const auto yield = pending.take();) {
      for (const Fitted& fitted : yield->fits) {
        Chunk& chunk = **owner++;
        if (chunk.newer.spool != spool) chunk.newer = {spool, spool->size()};
        chunk.newer.last = spool->size();
        spool->write(fitted.atoms);
        spool->write(fitted.rows);
        spool->write(fitted.loads);
        spool->write(fitted.member_rows);
        chunk.newer.end = spool->size();
        channels_.at(chunk.run.channel).totals.add(fitted);
      }
      timing += yield->result.timing;
    }
  }
}

void Descent::run(const std::function<bool(std::uint32_t)>& is_complete, const std::function<void()>& pulse,
                  Timing& timing) {
  const auto complete = std::stable_partition(stored_.begin(), stored_.end(),
                                              [&](const Chunk& chunk) { return !is_complete(chunk.run.channel); });
  std::vector<Chunk> chunks(complete, stored_.end());
  stored_.erase(complete, stored_.end());
  if (!chunks.empty()) tiles_.reset();

  std::map<std::uint32_t, Chunk*> latest;
  for (Chunk& chunk : chunks) {
    Channel& channel = channels_.at(chunk.run.channel);
    channel.search.emplace(engine_.problem().options, channel.loudest);
    Chunk* before = std::exchange(latest[chunk.run.channel], &chunk);
    if (before == nullptr || before->run.first_sample != chunk.run.first_sample) continue;
    chunk.before = before;
    before->after = &chunk;
  }

  while (std::any_of(chunks.begin(), chunks.end(), [this](const Chunk& chunk) { return is_active(chunk); })) {
    choose_dropped(chunks);
    sweep(chunks, pulse, timing);
    std::map<std::uint32_t, bool> accepted;
    for (Chunk& chunk : chunks) {
      if (!chunk.newer.spool) continue;
      Channel& channel = channels_.at(chunk.run.channel);
      const auto [verdict, is_new] = accepted.try_emplace(chunk.run.channel);
      if (is_new) verdict->second = channel.search->judge(std::exchange(channel.totals, {}));
      if (verdict->second) chunk.fits = chunk.newer;
      chunk.newer = {};
    }
  }
  for (Chunk& chunk : chunks) {
    chunk.before = chunk.after = nullptr;
    fitted_.push_back(std::move(chunk));
  }
}

std::vector<Result> Descent::report() {
  std::vector<Chunk*> taken;
  for (std::size_t views = 0; taken.size() < fitted_.size() && views < views_at_once();)
    views += taken.emplace_back(&fitted_[taken.size()])->views;
  const Loaded loaded = load(taken);
  for (std::size_t i = 0; i < taken.size(); ++i, fitted_.pop_front()) {
    const std::uint32_t channel = fitted_.front().run.channel;
    if (--channels_.at(channel).chunks == 0) channels_.erase(channel);
  }
  return report_fits(engine_.problem(), loaded.tasks,
                     [&](std::size_t v) -> const Fitted& { return *loaded.tasks[v].earlier[1]; });
}

}  // namespace act::detail
