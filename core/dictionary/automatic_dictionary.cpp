#include <algorithm>

#include "core/dictionary/chirplet_dictionary.hpp"
#include "core/pursuit/fit_settings.hpp"
#include "core/synthesis.hpp"

namespace act::detail {
namespace {

constexpr int smallest_size = 8;

/// The chirps that fit the band grow with the width, and the whole dictionary with the square of the window.
/// Capping them bounds the work per sample; refinement grows faster chirps out of shorter atoms.
int most_chirp_steps(const Options& options, int size) {
  if (options.effort == Effort::fast) return 0;
  const int standard = size <= 1024 ? 31 : size <= 2048 ? 15 : 7;
  const int alone = options.effort == Effort::thorough ? 2 * standard + 1 : standard;
  return alone * tuning::fully_chirped_channels / std::max(options.group, tuning::fully_chirped_channels);
}

int nearest(double value) { return static_cast<int>(std::lround(std::clamp(value, -1e9, 1e9))); }

Block lay_out_block(const Options& options, const Bounds<double>& limits, int size, int length) {
  Block block{};
  block.size = size;
  block.shifts = block.shifts_over(length);

  const auto bin_of = [&](double frequency) {
    return std::min(static_cast<int>(std::floor(frequency * size)), size / 2 - 1);
  };
  block.first_bin = bin_of(limits.low.frequency);
  block.bins = bin_of(limits.high.frequency) - block.first_bin + 1;

  const double sweep_that_fits = (limits.high.frequency - limits.low.frequency) / (2 * block.width());
  const int steps = std::min(static_cast<int>(sweep_that_fits / block.chirp_step()), most_chirp_steps(options, size));
  const int lowest = nearest(limits.low.chirp / block.chirp_step());
  const int highest = nearest(limits.high.chirp / block.chirp_step());
  const int centre = std::clamp(0, lowest, highest);
  const int first = std::max(lowest, centre - steps);
  const int last = std::min(highest, centre + steps);
  const bool mirrored = !options.complex && first == -last && last > 0;
  block.first_row = mirrored ? 0 : first;
  block.rows = last - block.first_row + 1;
  block.slots = mirrored ? 2 * block.bins : block.bins;

  block.shifts_per_cell = 1;
  while (2 * block.shifts_per_cell * block.slots <= Block::slots_per_cell) block.shifts_per_cell *= 2;
  block.shifts_per_cell *= tuning::cell_stretch;
  return block;
}

}  // namespace

AutomaticDictionary::AutomaticDictionary(const Options& options)
    : AutomaticDictionary(options, static_cast<int>(options.window), static_cast<int>(options.window)) {}

AutomaticDictionary::AutomaticDictionary(const Options& options, int length, int strip) : ChirpletDictionary(options) {
  const Bounds<double> limits = shape_limits(options);
  const auto width_of = [](int size) { return Block::width_per_point * static_cast<double>(size); };
  int largest = smallest_size;
  while (width_of(2 * largest) <= std::min(static_cast<double>(options.window) / 2, limits.high.width * std::sqrt(2))) {
    largest *= 2;
  }
  int smallest = smallest_size;
  while (smallest < largest && width_of(smallest) * std::sqrt(2) < limits.low.width) smallest *= 2;
  for (int size = largest; size >= smallest; size /= descent_pace(options).size_step)
    add_block(lay_out_block(options, limits, size, length), strip);
}

void AutomaticDictionary::add_block(Block block, int strip) {
  block.first_index = static_cast<std::uint32_t>(size_);
  block.first_cell = cells_;
  block.first_weight = static_cast<int>(weights_.size());
  size_ += static_cast<std::size_t>(block.shifts) * block.slots * block.rows;
  cells_ = block.cell(block.shifts_over(strip) - 1, block.slots - 1) + 1;
  blocks_.push_back(block);

  // Near 0 Hz and the Nyquist frequency a real atom overlaps its own mirror image, which inflates the correlation.
  const double width = block.width();
  for (int slot = 0; slot < block.slots; ++slot) {
    const double frequency = std::abs(block.bin(slot) + 0.5) / block.size;
    const double mirror = std::exp(-square(two_pi<double> * width * std::min(frequency, 0.5 - frequency)));
    weights_.push_back(static_cast<float>(is_complex() ? 1 : 2 / (1 + mirror)));
  }
  double energy_before = 0;
  for (int u = -block.size / 2; u <= block.size / 2; ++u) {
    weights_.push_back(static_cast<float>(energy_before));
    energy_before += std::exp(-square(u / width));
  }
}

const Block& AutomaticDictionary::block_of(std::size_t index) const {
  return *std::find_if(blocks_.rbegin(), blocks_.rend(), [&](const Block& b) { return b.first_index <= index; });
}

/// These atoms are cut by definition, and sooner than any tolerance would.
Stretch AutomaticDictionary::support(std::size_t index, double /*tolerance*/) const {
  const Block& block = block_of(index);
  const int start = static_cast<int>(block.shape<double>(static_cast<std::uint32_t>(index)).time) - block.size / 2;
  const std::size_t first = std::max(start, 0);
  return {first, std::min<std::size_t>(start + block.size, window()) - first};
}

void AutomaticDictionary::render_part(std::size_t index, Stretch part, std::span<double> rows) const {
  const Block& block = block_of(index);
  const int point = static_cast<int>(index - block.first_index) / block.rows;
  const float* weight = &weights_[block.first_weight];
  const Shape<double> shape = block.shape<double>(static_cast<std::uint32_t>(index));
  const float shift_weight = block.shift_weight(weight, point / block.slots, static_cast<int>(window()));
  const double amplitude = std::sqrt(double{weight[point % block.slots]} * shift_weight);

  std::fill(rows.begin(), rows.end(), 0.0);
  const auto length = static_cast<std::int64_t>(part.count);
  const auto first = static_cast<std::int64_t>(part.first);
  const auto start = static_cast<std::int64_t>(shape.time) - block.size / 2;
  double* sine = rows.data() + values_in(part) / 2;
  visit_samples(shape, amplitude, std::max(start, first), std::min(start + block.size, first + length),
                [&](std::int64_t sample, std::complex<double> g) {
                  const std::int64_t n = sample - first;
                  rows[n] = g.real();
                  sine[n] = g.imag();
                  if (!is_complex()) return;
                  rows[length + n] = g.imag();
                  sine[length + n] = -g.real();
                });
}

}  // namespace act::detail
