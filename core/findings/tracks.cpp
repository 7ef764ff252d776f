// Atoms are joined pair by pair, the smoothest continuations first. Two groups that sound together at different
// frequencies are never joined, which keeps crossing sweeps and harmonics apart.
#include <act/error.hpp>
#include <act/events.hpp>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "core/findings/contour.hpp"
#include "core/findings/extent.hpp"

namespace act {
namespace {

/// Two atoms meet within so many of their summed widths, and of their bandwidths.
constexpr double meeting_widths = 2.3;
constexpr double meeting_bandwidths = 2.5;
/// Beyond this many bandwidths they are different sounds.
constexpr double apart_bandwidths = 3;
/// The share of the smaller group's energy that may sound apart from the larger.
constexpr double most_apart = 0.25;
/// A group of so few atoms, with at most this share of another's power, only corrects that one's shape.
constexpr std::size_t correction_atoms = 3;
constexpr double correction_power = 0.3;
/// So does any with this share of its energy.
constexpr double trace_energy = 0.003;
/// Where two tracks cross, atoms that bridge them are set right by a knot of others, with less than this share.
constexpr double ripple_energy = 0.02;
/// A track has this share of the strongest one's power, and more snr than noise gives.
constexpr double least_power = 0.01;
constexpr double least_track_snr = 8;

/// An atom as a line, with the centre and width of the part that is not cut off.
struct Line {
  explicit Line(const Atom& of) : atom(&of), span(support(of, 2)) {}

  [[nodiscard]] double centre() const { return (span.low + span.high) / 2; }
  [[nodiscard]] double width() const { return (span.high - span.low) / 4; }
  [[nodiscard]] double at(double time) const { return atom->frequency + atom->chirp * (time - atom->time); }

  const Atom* atom;
  Range span;
};

double resolution(const Line& a, const Line& b) {
  return std::hypot(1 / a.width(), 1 / b.width()) / (2 * std::numbers::pi) + 1e-3 * std::abs(a.atom->frequency);
}

/// Empty if they do not meet.
std::optional<double> cost_of_joining(const Line& a, const Line& b) {
  const double widths = a.width() + b.width();
  const double in_time = std::abs(a.centre() - b.centre()) / widths;
  const double meeting = (a.centre() * b.width() + b.centre() * a.width()) / widths;
  const double bend = std::abs(a.atom->chirp - b.atom->chirp);
  const double in_frequency =
      std::abs(a.at(meeting) - b.at(meeting)) / (resolution(a, b) + bend * std::min(a.width(), b.width()) / 2);
  if (!(in_time <= meeting_widths && in_frequency <= meeting_bandwidths)) return {};
  return std::hypot(in_time / 2, in_frequency, std::log1p(std::numbers::pi * bend * a.width() * b.width())) +
         std::abs(std::log(a.width() / b.width())) / 2;
}

/// The energy of the weaker, for as long as both sound at different frequencies.
double energy_apart(const Line& a, const Line& b) {
  constexpr double core = 1.3;
  const double from = std::max(a.centre() - core * a.width(), b.centre() - core * b.width());
  const double to = std::min(a.centre() + core * a.width(), b.centre() + core * b.width());
  if (from >= to) return 0;
  double seconds = 0;
  for (const double part : {1.0 / 6, 0.5, 5.0 / 6}) {
    const double time = from + part * (to - from);
    if (std::abs(a.at(time) - b.at(time)) > apart_bandwidths * resolution(a, b)) seconds += (to - from) / 3;
  }
  return seconds * std::min(a.atom->energy / a.width(), b.atom->energy / b.width()) / (2 * core);
}

struct Group {
  /// Over four deviations of its energy's time, which a long, faint atom hardly stretches.
  [[nodiscard]] double power() const { return energy / (4 * std::sqrt(variance)); }

  std::vector<const Atom*> atoms;
  Range span;
  double energy = 0;
  double centre = 0;
  double variance = 0;
  double evidence = 0;                  ///< the sum of squared snr
  std::map<std::size_t, double> apart;  ///< energy_apart from other groups
  std::size_t parent = 0;
};

class Linker {
 public:
  explicit Linker(std::span<const Line> lines) {
    for (const Line& line : lines) {
      const Atom& atom = *line.atom;
      groups_.push_back({{&atom},
                         line.span,
                         atom.energy,
                         line.centre(),
                         line.width() * line.width(),
                         atom.snr * atom.snr,
                         {},
                         groups_.size()});
    }
    const auto reach = [](const Line& line) { return meeting_widths * line.width(); };
    std::vector<std::tuple<double, std::size_t, std::size_t>> links;
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const double begins = lines[i].centre() - reach(lines[i]);
      std::erase_if(open, [&](std::size_t k) { return lines[k].centre() + reach(lines[k]) < begins; });
      for (const std::size_t k : open) {
        if (const auto cost = cost_of_joining(lines[k], lines[i])) links.emplace_back(*cost, k, i);
        const double apart = energy_apart(lines[k], lines[i]);
        if (apart > 0) groups_[i].apart[k] = groups_[k].apart[i] = apart;
      }
      open.push_back(i);
    }
    std::ranges::sort(links);
    // Groups that have grown may take a link that they refused.
    for (int pass = 0; pass < 2; ++pass) {
      for (const auto& [cost, one, other] : links) link(root(one), root(other), pass > 0);
    }
  }

  std::vector<Group> take() {
    std::erase_if(groups_, [](const Group& group) { return group.atoms.empty(); });
    return std::move(groups_);
  }

 private:
  std::size_t root(std::size_t number) {
    while (groups_[number].parent != number) number = groups_[number].parent;
    return number;
  }

  void link(std::size_t one, std::size_t other, bool take_corrections) {
    if (one == other) return;
    if (groups_[one].energy < groups_[other].energy) std::swap(one, other);
    const Group& strong = groups_[one];
    const Group& weak = groups_[other];
    const auto apart = weak.apart.find(one);
    const bool is_few = weak.atoms.size() <= correction_atoms && weak.power() < correction_power * strong.power();
    const bool corrects = take_corrections && (is_few || weak.energy < trace_energy * strong.energy);
    if (apart != weak.apart.end() && apart->second > most_apart * weak.energy && !corrects) return;
    strong.atoms.size() < weak.atoms.size() ? absorb(other, one) : absorb(one, other);
  }

  void absorb(std::size_t into, std::size_t from) {
    Group& host = groups_[into];
    const Group guest = std::exchange(groups_[from], {});
    groups_[from].parent = into;
    host.atoms.insert(host.atoms.end(), guest.atoms.begin(), guest.atoms.end());
    host.span = {std::min(host.span.low, guest.span.low), std::max(host.span.high, guest.span.high)};
    host.energy += guest.energy;
    const double share = guest.energy / host.energy;
    const double ahead = guest.centre - host.centre;
    host.centre += share * ahead;
    host.variance += share * (guest.variance - host.variance + (1 - share) * ahead * ahead);
    host.evidence += guest.evidence;
    for (const auto& [third, energy] : guest.apart) {
      groups_[third].apart.erase(from);
      if (third != into) groups_[third].apart[into] = host.apart[third] += energy;
    }
  }

  std::vector<Group> groups_;
};

/// Whether most of the group lies under tracks that are stronger there, whose ripples it then is.
bool is_shadow(const Group& group, std::span<const Track> tracks, double step) {
  const bool is_brief = !tracks.empty() && group.energy < ripple_energy * tracks.front().energy;
  const double margin = is_brief || group.atoms.size() <= correction_atoms ? 1 : 2;
  double shadowed = 0;
  for (const Atom* atom : group.atoms) {
    const Line line(*atom);
    for (const double time : {line.centre() - line.width(), line.centre(), line.centre() + line.width()}) {
      const auto covers = [&](const Track& track) {
        const auto point = std::ranges::lower_bound(track.contour, time - step / 2, {}, &ContourPoint::time);
        return point != track.contour.end() && point->time < time + step &&
               point->amplitude > margin * atom->amplitude &&
               std::abs(point->frequency - line.at(time)) < apart_bandwidths * resolution(line, line);
      };
      if (std::ranges::any_of(tracks, covers)) shadowed += atom->energy / 3;
    }
  }
  return shadowed > group.energy / 2;
}

}  // namespace

std::vector<Track> tracks_of(std::span<const Atom> atoms, Range time, double step) {
  if (!(step > 0)) throw OptionError("the step of a contour must be more than 0");
  std::vector<Line> lines;
  for (const Atom& atom : atoms) {
    if (Line(atom).width() > 0 && atom.energy > 0) lines.emplace_back(atom);
  }
  std::ranges::stable_sort(lines, {}, [](const Line& line) { return line.centre() - meeting_widths * line.width(); });
  std::vector<Group> groups = Linker(lines).take();
  std::ranges::stable_sort(groups, std::greater(), &Group::energy);

  std::vector<Track> tracks;
  for (const Group& group : groups) {
    const bool is_slight = group.power() < least_power * groups.front().power() ||
                           group.evidence < least_track_snr * least_track_snr ||
                           group.span.high - group.span.low < 3 * step;
    if ((is_slight && !tracks.empty()) || is_shadow(group, tracks, step)) continue;
    Track track{detail::contour_of(group.atoms, time, step), group.atoms.size(), group.energy};
    if (!track.contour.empty()) tracks.push_back(std::move(track));
  }
  return tracks;
}

}  // namespace act
