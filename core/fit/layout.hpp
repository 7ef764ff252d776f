// How a dictionary's index maps to a shape, and how searches report their finds.
#pragma once

#include "core/fit/channels.hpp"

namespace act::detail {

/// The automatic dictionary's atoms of one width: a short-time Fourier transform of `size` points for each chirp.
/// The index runs over shift, slot (a frequency bin) and row (a chirp), with the row fastest.
struct Block {
  static constexpr int slots_per_cell = 32;
  static constexpr float width_per_point = 0.21F;

  int size;  ///< a power of two; atoms are cut to this many samples about their centre
  int shifts;
  int first_bin;  ///< bin k is at (k + 1/2) / size, so that none lies on 0 Hz or the Nyquist frequency
  int bins;
  int slots;  ///< twice `bins` when mirrored: in a real signal, bin -1 - k holds bin k with the opposite chirp
  int first_row;
  int rows;
  int shifts_per_cell;
  int first_cell;
  int first_weight;  ///< weights are one for each slot, then the envelope's energy before each point
  std::uint32_t first_index;

  [[nodiscard]] ACT_HD int hop() const { return size / 4; }
  [[nodiscard]] ACT_HD float width() const { return width_per_point * float(size); }
  [[nodiscard]] ACT_HD float chirp_step() const { return 0.48F / square(width()); }
  [[nodiscard]] ACT_HD int bands() const { return (slots + slots_per_cell - 1) / slots_per_cell; }
  [[nodiscard]] ACT_HD int bin(int slot) const { return slot < bins ? first_bin + slot : bins - 1 - first_bin - slot; }

  [[nodiscard]] ACT_HD int plainest_row() const { return clamped(-first_row, 0, rows - 1); }

  /// Without a chirp, the mirrored slots hold the same atoms again.
  [[nodiscard]] ACT_HD int slots_tried(bool chirped) const { return chirped ? slots : bins; }

  /// The slot of an output of the transform, or -1.
  [[nodiscard]] ACT_HD int slot(int output) const {
    const int direct = (output - first_bin) & (size - 1);
    const int mirrored = (-1 - output - first_bin) & (size - 1);
    return direct < bins ? direct : bins + mirrored < slots ? bins + mirrored : -1;
  }

  /// One over the envelope's energy within the first `length` samples, given the block's weights.
  [[nodiscard]] ACT_HD float shift_weight(const float* weights, int shift, int length) const {
    const int start = shift * hop() - size / 2;
    return 1 / (weights[slots + smaller(size, length - start)] - weights[slots + larger(-start, 0)]);
  }

  [[nodiscard]] ACT_HD int shifts_over(int length) const { return (length - 1 + hop() / 2) / hop() + 1; }

  /// A cell is a patch of the time-frequency plane, for which a search keeps one candidate. Shifts count from the
  /// strip's first.
  [[nodiscard]] ACT_HD int cell(int shift, int slot) const {
    return first_cell + shift / shifts_per_cell * bands() + slot / slots_per_cell;
  }

  [[nodiscard]] ACT_HD std::uint32_t index(int shift, int slot, int row) const {
    return first_index + std::uint32_t((shift * slots + slot) * rows + row);
  }

  template <class Real>
  [[nodiscard]] ACT_HD Shape<Real> shape(std::uint32_t atom) const {
    const int local = int(atom - first_index);
    const int point = local / rows;
    const int shift = point / slots;
    const int at = point % slots;
    const Real sign = at < bins ? 1 : -1;
    return {Real(shift * hop()), sign * (Real(bin(at)) + Real(0.5)) / Real(size), Real(width()),
            sign * Real(first_row + local % rows) * Real(chirp_step())};
  }
};

/// Equal stretches of a residual, each with the cells of the atoms centred in it. They are searched when they are due.
struct Strips {
  int length;
  int lead;  ///< the first starts this many samples before the residual
  int count;
  int cells;

  [[nodiscard]] ACT_HD static Strips one() { return {1 << 24, 0, 1, 0}; }

  [[nodiscard]] ACT_HD int start(int strip) const { return strip * length - lead; }
  [[nodiscard]] ACT_HD int of(const Block& block, int shift) const {
    return smaller((shift * block.hop() + lead) / length, count - 1);
  }
  [[nodiscard]] ACT_HD int first_shift(const Block& block, int strip) const {
    return (larger(start(strip), 0) + block.hop() - 1) / block.hop();
  }
  /// The cell of the shift's first slot.
  [[nodiscard]] ACT_HD int cell(const Block& block, int shift) const {
    const int strip = of(block, shift);
    return strip * cells + block.cell(shift - first_shift(block, strip), 0);
  }
};

struct GridAxis {
  double first;
  double step;
  std::uint32_t count;

  [[nodiscard]] ACT_HD double at(std::uint32_t i) const { return first + step * i; }
};

/// An explicit grid in a window's units.
struct GridLayout {
  GridAxis time;
  GridAxis frequency;
  GridAxis log_width;
  GridAxis chirp;

  [[nodiscard]] ACT_HD std::uint32_t index(std::uint32_t t, std::uint32_t f, std::uint32_t w, std::uint32_t c) const {
    return ((t * frequency.count + f) * log_width.count + w) * chirp.count + c;
  }

  [[nodiscard]] ACT_HD Shape<double> shape(std::uint32_t atom) const {
    const std::uint32_t without_chirp = atom / chirp.count;
    const std::uint32_t without_width = without_chirp / log_width.count;
    return {time.at(without_width / frequency.count), frequency.at(without_width % frequency.count),
            std::exp(log_width.at(without_chirp % log_width.count)), chirp.at(atom % chirp.count)};
  }
};

struct Layout {
  const Block* blocks;
  int block_count;  ///< 0 for a grid
  GridLayout grid;

  template <class Real>
  [[nodiscard]] ACT_HD Shape<Real> shape(std::uint32_t atom) const {
    if (block_count == 0) return grid.shape(atom).as<Real>();
    return block_of(atom).shape<Real>(atom);
  }

  [[nodiscard]] ACT_HD const Block& block_of(std::uint32_t atom) const {
    int block = 0;
    ACT_KEEP_LOOP
    while (block + 1 < block_count && atom >= blocks[block + 1].first_index) ++block;
    return blocks[block];
  }
};

/// The automatic dictionary as a search of views needs it, in host or device memory.
struct ScanTables {
  Layout layout;
  int cells;  ///< in a strip
  const float* weights;
  int weight_count;
};

/// A score and an atom in one integer that orders by score, then by lowest index. 0 is no candidate.
using Candidate = unsigned long long;

ACT_HD Candidate make_candidate(float score, std::uint32_t atom) {
  std::uint32_t bits = 0;
  memcpy(&bits, &score, sizeof bits);
  return Candidate(bits) << 32 | std::uint32_t(~atom);
}

ACT_HD std::uint32_t atom_of(Candidate candidate) { return ~std::uint32_t(candidate); }

/// The same atom with another score; no candidate if that is 0.
ACT_HD Candidate with_score(Candidate candidate, float score) {
  return score > 0 ? make_candidate(score, atom_of(candidate)) : 0;
}

ACT_HD float score_of(Candidate candidate) {
  const auto bits = std::uint32_t(candidate >> 32);
  float score = 0;
  memcpy(&score, &bits, sizeof score);
  return score;
}

/// What a search of the automatic dictionary is asked for one residual.
template <class Real>
struct Scan {
  Residual<Real> residual;
  Strips strips;
  std::uint64_t due;      ///< a bit for each strip
  std::uint64_t chirped;  ///< of those, the ones in which every chirp is tried, not only the plainest
  Candidate* cells;
  const float* slot_weights;  ///< in place of the dictionary's, unless null
  unsigned chirped_sizes = ~0U;
  int channels = 1;  ///< whose scores add up; the residual is the first's
  int plane_stride = 0;
  float wanted_share = 0;  ///< of a strip's best
  float wanted_score = 0;

  /// A search may leave out the candidates under this, given any score that it has found in the strip.
  [[nodiscard]] ACT_HD float least_wanted(float found) const {
    return larger(wanted_share * found, smaller(wanted_score, found));
  }

  [[nodiscard]] ACT_HD Channels<Real> all() const { return {residual, channels, plane_stride}; }

  [[nodiscard]] ACT_HD std::uint64_t chirped_in(const Block& block) const {
    return (chirped_sizes & unsigned(block.size)) != 0 ? chirped : 0;
  }
};

/// An atom as the search sees it: its score is `weight` times the power of its correlation over `range`.
template <class Real>
struct Probe {
  Shape<Real> shape;
  Support range;
  float weight;

  /// `slot_weights` are the dictionary's `weights`, or stand in for them.
  ACT_HD static Probe of(const Block& block, std::uint32_t atom, int length, const float* weights,
                         const float* slot_weights) {
    const int point = int(atom - block.first_index) / block.rows;
    const int shift = point / block.slots;
    const int start = shift * block.hop() - block.size / 2;
    return {block.shape<Real>(atom),
            {larger(start, 0), smaller(start + block.size, length)},
            slot_weights[block.first_weight + point % block.slots] *
                block.shift_weight(weights + block.first_weight, shift, length)};
  }
};

/// Turns a grid atom's correlation with the residual into coordinates on its orthonormal cosine and sine.
template <class Real>
struct GridWeights {
  Real cosine;
  Real cross;
  Real sine;

  ACT_HD static GridWeights of(const Sums<Real>& sums, bool complex, bool zero_phase) {
    const Real total = sums.envelope[0];
    const Complex<Real> mirror = complex ? Complex<Real>{total, 0} : sums.mirror[0];
    // At the band's ends the sine or the cosine vanishes; the floor keeps it from being scaled up into rounding error.
    const Real floor = Real(1e-3) * total + Real(1e-20);
    if (zero_phase) return {1 / std::sqrt(larger((total + mirror.re) / 2, floor)), 0, 0};
    const Real cos_cos = (total + mirror.re) / 2 + floor;
    const Real lean = mirror.im / 2 / cos_cos;
    const Real sin_sin = complex ? cos_cos : (total - mirror.re) / 2 + floor - lean * mirror.im / 2;
    const Real sine_weight = 1 / std::sqrt(sin_sin);
    return {1 / std::sqrt(cos_cos), -lean * sine_weight, sine_weight};
  }

  [[nodiscard]] ACT_HD Real score(Complex<Real> correlation) const {
    return square(cosine * correlation.re) + square(cross * correlation.re + sine * correlation.im);
  }
};

}  // namespace act::detail
