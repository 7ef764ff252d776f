// Which atoms each overlapping window keeps and how far they reach, so that nothing shows where the windows fell.
#include <algorithm>

#include "core/segment.hpp"
#include "core/synthesis.hpp"

namespace act::detail {
namespace {

constexpr double whole_at_widths = 5;

Shape<double> shape_of(const Atom& atom) { return {atom.time, atom.frequency, atom.width, atom.chirp}; }

}  // namespace

std::pair<std::int64_t, std::int64_t> Segment::unseen_later(std::int64_t window) const {
  const std::int64_t phase = window % tiling_.phases;
  if (phase == tiling_.phases - 1) return {start_of(window), end_of(window)};
  return {std::max(start_of(window), window > phase ? end_of(window - phase - 1) : 0),
          window + 1 < window_count() ? start_of(window + 1) : end_of(window)};
}

/// A window leaves the atoms near its edges to the neighbours that see them whole.
bool Segment::keeps(std::int64_t window, const Atom& atom) const {
  if (!tiling_.overlapping()) return true;
  const auto phase_of = [&](std::int64_t k) { return k % tiling_.phases; };
  const double centre = atom.time * options_.rate;
  const auto hops =
      static_cast<std::int64_t>((centre - static_cast<double>(tiling_.margin)) / static_cast<double>(tiling_.hop));
  const std::int64_t neighbour = std::clamp<std::int64_t>(hops, 0, window_count() - 1);
  if (neighbour == window) return true;

  const double width = atom.width * options_.rate;
  if (phase_of(neighbour) > phase_of(window)) {
    // Unless it is strong where no later window looks, as at the segment's ends.
    const auto [first, last] = unseen_later(window);
    return first < last &&
           std::max(static_cast<double>(first) - centre, centre - static_cast<double>(last)) < 1.75 * width;
  }
  // That neighbour has had its turn. It may have placed this very event on the other side of the boundary.
  const double outside = std::abs(centre - static_cast<double>(inner_start(neighbour < window ? window : window + 1)));
  return options_.snr ||
         std::min(outside, static_cast<double>(tiling_.margin) - width) < static_cast<double>(tiling_.margin) / 2;
}

bool Segment::is_steady(const Atom& atom) const {
  return atom.width * options_.rate > static_cast<double>(tiling_.window) / 2;
}

/// A steady atom ends in a step, which a later window would take for an event. So it is cut back to the samples that
/// no later window sees. Returns whether any are left.
bool Segment::leave_to_later_windows(std::int64_t window, Atom& atom) const {
  const auto [first, last] = unseen_later(window);
  atom.start = seconds(first, options_.rate);
  atom.end = seconds(last, options_.rate);
  return first < last;
}

void Segment::accept(int phase, const WindowSummary& summary, std::span<const Atom> atoms) {
  const std::int64_t window = progress_[phase].fitted;
  progress_[phase].fitted += tiling_.phases;
  Fit& fit = fit_of(window);
  if (tiling_.overlapping()) {
    fit.summary.stop = summary.stop;
  } else {
    fit.summary = summary;
  }
  fit.atoms.reserve(atoms.size());
  std::vector<Atom> left;
  for (Atom atom : atoms) {
    place_atom(atom, start_of(window), end_of(window), options_.rate);
    if (tiling_.overlapping() && is_steady(atom)) {
      if (leave_to_later_windows(window, atom)) fit.atoms.push_back(atom);
    } else {
      (keeps(window, atom) ? fit.atoms : left).push_back(atom);
    }
  }
  // A weak atom that only patches the fit of one left to a neighbour goes with it, if the neighbour could keep it.
  for (const Atom& gone : left) {
    std::erase_if(fit.atoms, [&](Atom patch) {
      if (patch.energy > 0.1 * gone.energy || overlap(shape_of(patch), shape_of(gone)) < 0.01) return false;
      patch.time += std::copysign(seconds(tiling_.margin / 2, options_.rate), gone.time - patch.time);
      return !keeps(window, patch);
    });
  }
}

/// Returns the atom's energy over those samples.
double Segment::take_out(const Atom& atom, std::int64_t first, std::int64_t last) {
  double taken = 0;
  visit_samples(atom, options_.rate, first, last, [&](std::int64_t n, std::complex<double> value) {
    double* sample = at(residual_, n);
    sample[0] -= value.real();
    taken += square(value.real());
    if (planes_ == 1) return;
    sample[1] -= value.imag();
    taken += square(value.imag());
  });
  return taken;
}

/// Follows an atom up to half a window past each edge: always where little of it is left, and otherwise only if the
/// signal there bears it out. A steady one is the neighbours' to carry on.
void Segment::extend(std::int64_t window, Atom& atom) {
  if (is_steady(atom)) return;
  const double centre = atom.time * options_.rate;
  const double width = atom.width * options_.rate;
  const auto follow = [&](std::int64_t first, std::int64_t last, std::int64_t edge) {
    if (first >= last) return false;
    double gain = 0;
    if (std::abs(static_cast<double>(edge) - centre) < 2 * width) {
      visit_samples(atom, options_.rate, first, last, [&](std::int64_t n, std::complex<double> value) {
        gain += value.real() * (2 * at(residual_, n)[0] - value.real());
        if (planes_ == 2) gain += value.imag() * (2 * at(residual_, n)[1] - value.imag());
      });
    }
    if (gain >= 0) atom.energy += take_out(atom, first, last);
    return gain >= 0;
  };
  const std::int64_t start = start_of(window);
  const std::int64_t end = end_of(window);
  const std::int64_t half = tiling_.window / 2;
  const std::int64_t first = std::max<std::int64_t>({0, start - half, std::llround(centre - whole_at_widths * width)});
  const std::int64_t last =
      std::min<std::int64_t>({length_, end + half, std::llround(centre + whole_at_widths * width)});
  if (follow(first, start, start)) atom.start = seconds(first, options_.rate);
  if (follow(end, last, end)) atom.end = seconds(last, options_.rate);
}

}  // namespace act::detail
