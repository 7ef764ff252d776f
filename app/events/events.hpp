// Atoms as events, in the files that other tools read.
#pragma once

#include "data/atomic_file.hpp"
#include "data/results/result_file.hpp"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace act::app {

/// A box in time and frequency around one atom, or around several that overlap.
struct Event {
  Range time;  ///< s
  Range band;  ///< Hz
  Atom strongest;
  std::size_t atoms = 1;
};

/// The box reaches `extent` standard deviations of the atom's envelope and spectrum, within what the channel holds.
Event event_of(const Atom& atom, const data::ResultChannel& channel, double extent);

/// Joins events of one channel whose boxes overlap, until none do.
std::vector<Event> merged(std::vector<Event> events);

enum class EventFormat { raven, audacity, mne };

/// Writes them in order of time. Returns notes on what the format could not hold.
std::vector<std::string> write_events(std::vector<Event> events, std::span<const data::ResultChannel> channels,
                                      const std::string& label, EventFormat format, data::AtomicFile& file);

/// Throws OptionError if the tool could not read back the label, or a file of this name.
void check_event_output(const std::string& label, EventFormat format, const std::string& path);

}  // namespace act::app
