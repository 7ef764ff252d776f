#include "app/events/events.hpp"

#include "app/plot/energy_map.hpp"
#include "data/results/csv.hpp"
#include "data/text.hpp"

#include <act/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace act::app {
namespace {

Range within(Range range, Range limits) {
  return {std::clamp(range.low, limits.low, limits.high), std::clamp(range.high, limits.low, limits.high)};
}

Range spanning(Range a, Range b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

bool touch(Range a, Range b) { return a.low <= b.high && b.low <= a.high; }

/// One sweep through time. A box that grows may come to overlap one that the sweep has left behind.
std::vector<Event> merge_once(std::vector<Event> events) {
  std::stable_sort(events.begin(), events.end(), [](const Event& a, const Event& b) {
    return std::tie(a.strongest.channel, a.time.low) < std::tie(b.strongest.channel, b.time.low);
  });
  std::vector<Event> joined;
  std::vector<std::size_t> open;
  for (const Event& event : events) {
    std::erase_if(open, [&](std::size_t i) {
      return joined[i].strongest.channel != event.strongest.channel || joined[i].time.high < event.time.low;
    });
    const auto found =
        std::find_if(open.begin(), open.end(), [&](auto i) { return touch(joined[i].band, event.band); });
    if (found == open.end()) {
      open.push_back(joined.size());
      joined.push_back(event);
      continue;
    }
    Event& host = joined[*found];
    host.time = spanning(host.time, event.time);
    host.band = spanning(host.band, event.band);
    host.atoms += event.atoms;
    if (event.strongest.energy > host.strongest.energy) host.strongest = event.strongest;
  }
  return joined;
}

/// MNE reads its text files as ASCII, with no quoting, and takes # for a comment.
bool mne_can_read(const std::string& text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~' && c != ',' && c != '#'; });
}

/// Empty, which means all channels, for a name that MNE cannot read.
std::string mne_channel(const std::string& name) {
  std::string cell;
  for (const char letter : mne_can_read(name) ? name : "") cell += letter == ':' ? "{COLON}" : std::string(1, letter);
  return cell;
}

/// Raven counts the channels of the sound file. A CSV result knows them only by name: ch0, ch1, ...
std::size_t raven_channel(const data::ResultChannel& channel, std::size_t number) {
  if (!channel.source_channels.empty()) return channel.source_channels.front() + 1;
  const std::string digits = channel.name.substr(channel.name.find_last_not_of("0123456789") + 1);
  return 1 + (channel.name == "ch" + digits && !digits.empty() && digits.size() < 6 ? std::stoul(digits) : number);
}

std::string heading(EventFormat format, bool several_channels) {
  if (format == EventFormat::audacity) return {};
  if (format == EventFormat::mne) {
    return fmt::format("# MNE-Annotations\n# onset, duration, description{}\n", several_channels ? ", ch_names" : "");
  }
  return "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\tAnnotation\t"
         "Channel Name\tAtoms\tAtom Time (s)\tAtom Freq (Hz)\tAtom Width (s)\tAtom Chirp (Hz/s)\tAtom Amplitude\n";
}

}  // namespace

Event event_of(const Atom& atom, const data::ResultChannel& channel, double extent) {
  const Range lifetime{atom.start, std::max(atom.start, atom.end)};
  const Range time = within({atom.time - extent * atom.width, atom.time + extent * atom.width}, lifetime);
  // An atom that is cut short sweeps only through the frequencies of the part that is left.
  const double frequency = atom.frequency + atom.chirp * ((time.low + time.high) / 2 - atom.time);
  const double half = std::max(time.high - time.low, 1 / channel.rate) / 2;
  Atom part = atom;
  part.width = half / extent;
  const double reach = extent * bandwidth(part);
  return {time, within({frequency - reach, frequency + reach}, whole_band(channel.rate, channel.is_complex)), atom};
}

std::vector<Event> merged(std::vector<Event> events) {
  for (std::size_t before = 0; before != events.size();) {
    before = events.size();
    events = merge_once(std::move(events));
  }
  return events;
}

void check_event_output(const std::string& label, EventFormat format, const std::string& path) {
  if (data::trim(label).empty()) throw OptionError("--label must not be empty");
  if (format != EventFormat::mne) return;
  if (!mne_can_read(label)) throw OptionError("--label: MNE reads only ASCII letters, and no comma or #");
  if (path != "-" && !path.ends_with(".txt")) throw OptionError(path + ": MNE reads this format only from a .txt file");
}

std::vector<std::string> write_events(std::vector<Event> events, std::span<const data::ResultChannel> channels,
                                      const std::string& label, EventFormat format, data::AtomicFile& file) {
  std::stable_sort(events.begin(), events.end(), [](const Event& a, const Event& b) {
    return std::tie(a.time.low, a.strongest.channel) < std::tie(b.time.low, b.strongest.channel);
  });
  const bool several = channels.size() > 1;
  const std::string text = data::printable(label);
  std::vector<std::string> notes;
  for (const data::ResultChannel& channel : channels) {
    if (format == EventFormat::mne && several && !mne_can_read(channel.name)) {
      notes.push_back("MNE cannot read the channel name '" + channel.name + "', so its events name no channel");
    }
  }

  file.write(heading(format, several));
  for (std::size_t i = 0; i < events.size(); ++i) {
    const auto& [time, band, atom, atoms] = events[i];
    const data::ResultChannel& channel = channels[atom.channel];
    const std::string name = data::printable(channel.name);
    if (format == EventFormat::raven) {
      file.write(fmt::format("{}\tSpectrogram 1\t{}\t{:.9f}\t{:.9f}\t{:.4f}\t{:.4f}\t{}\t{}\t{}\t{:.9f}\t", i + 1,
                             raven_channel(channel, atom.channel), time.low, time.high, band.low, band.high, text,
                             data::csv_text(name), atoms, atom.time));
      file.write(
          fmt::format("{:.7g}\t{:.6g}\t{:.6g}\t{:.6g}\n", atom.frequency, atom.width, atom.chirp, atom.amplitude));
    } else if (format == EventFormat::audacity) {
      file.write(fmt::format("{:.9f}\t{:.9f}\t{}{}\n", time.low, time.high, text, several ? " " + name : ""));
      // Audacity takes a negative frequency for none.
      if (!channel.is_complex) file.write(fmt::format("\\\t{:.4f}\t{:.4f}\n", band.low, band.high));
    } else {
      file.write(fmt::format("{:.9f},{:.9f},{}{}\n", time.low, time.high - time.low, text,
                             several ? "," + mne_channel(channel.name) : ""));
    }
  }
  return notes;
}

}  // namespace act::app
