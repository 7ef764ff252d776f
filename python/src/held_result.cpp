#include "python/src/held_result.hpp"

#include "data/results/columns.hpp"

#include <algorithm>
#include <tuple>

namespace act::python {
namespace {

class MemoryWriter final : public data::ResultWriter {
 public:
  explicit MemoryWriter(HeldResult& held) : held_(held) {}

  void begin(const data::ResultInfo& /*info*/) override {}
  void write(const Result& part) override {
    held_.rows.atoms.insert(held_.rows.atoms.end(), part.atoms.begin(), part.atoms.end());
    held_.rows.windows.insert(held_.rows.windows.end(), part.windows.begin(), part.windows.end());
  }
  void commit(const data::ResultInfo& info) override { held_.info = info; }

 private:
  HeldResult& held_;
};

class MemoryReader final : public data::ResultReader {
 public:
  MemoryReader(const HeldResult& held, std::span<const bool> chosen) : held_(held), chosen_(chosen) {}

  [[nodiscard]] const data::ResultInfo& info() const override { return held_.info; }
  bool read(std::vector<Atom>& block) override { return take(held_.rows.atoms, chosen_, next_atom_, block); }
  bool read(std::vector<WindowSummary>& block) override { return take(held_.rows.windows, {}, next_window_, block); }
  void rewind() override { next_atom_ = next_window_ = 0; }

 private:
  template <class Row>
  static bool take(const std::vector<Row>& rows, std::span<const bool> chosen, std::size_t& next,
                   std::vector<Row>& block) {
    block.clear();
    for (; next < rows.size() && block.size() < data::rows_per_block; ++next) {
      if (chosen.empty() || chosen[next]) block.push_back(rows[next]);
    }
    return !block.empty();
  }

  const HeldResult& held_;
  std::span<const bool> chosen_;
  std::size_t next_atom_ = 0;
  std::size_t next_window_ = 0;
};

}  // namespace

std::unique_ptr<data::ResultWriter> writer_into(HeldResult& held) { return std::make_unique<MemoryWriter>(held); }

std::unique_ptr<data::ResultReader> reader_of(const HeldResult& held, std::span<const bool> chosen) {
  return std::make_unique<MemoryReader>(held, chosen);
}

HeldResult join_channels(std::vector<HeldResult> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  HeldResult whole{parts.at(0).info, {}};
  data::ResultInfo& info = whole.info;
  info.channels.clear();
  info.warnings.clear();
  info.timing = {};

  struct Place {
    double start;
    std::uint32_t channel;
    const WindowSummary* window;
    const Atom* atoms;
  };
  std::vector<Place> places;
  std::size_t source_channels = 0;
  std::size_t atom_count = 0;
  for (HeldResult& part : parts) {
    const auto first_channel = static_cast<std::uint32_t>(info.channels.size());
    const Atom* atoms = part.rows.atoms.data();
    for (const WindowSummary& window : part.rows.windows) {
      places.push_back({window.start, first_channel + window.channel, &window, atoms});
      atoms += window.atoms;
    }
    atom_count += part.rows.atoms.size();
    for (data::ResultChannel& channel : part.info.channels) {
      for (std::size_t& number : channel.source_channels) number = source_channels++;
      info.channels.push_back(std::move(channel));
    }
    info.warnings.insert(info.warnings.end(), part.info.warnings.begin(), part.info.warnings.end());
    info.timing += part.info.timing;
  }

  std::sort(places.begin(), places.end(),
            [](const Place& a, const Place& b) { return std::tie(a.start, a.channel) < std::tie(b.start, b.channel); });
  whole.rows.atoms.reserve(atom_count);
  for (const Place& place : places) {
    whole.rows.windows.emplace_back(*place.window).channel = place.channel;
    for (const Atom& atom : std::span(place.atoms, place.window->atoms)) {
      whole.rows.atoms.emplace_back(atom).channel = place.channel;
    }
  }
  return whole;
}

}  // namespace act::python
