#include <act/error.hpp>

#include <algorithm>
#include <limits>

#include "core/chirplet_dictionary.hpp"
#include "core/synthesis.hpp"

namespace act::detail {
namespace {

GridAxis scaled(const Axis& axis, double factor, double offset = 0) {
  return {axis.first * factor + offset, axis.step * factor, static_cast<std::uint32_t>(axis.size())};
}

Range padded(const std::optional<Range>& range, double factor) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (!range) return {-infinity, infinity};
  const auto slack = [](double end) { return 1e-9 * std::abs(end) + 1e-15; };
  return {range->low * factor - slack(range->low * factor), range->high * factor + slack(range->high * factor)};
}

template <class Map>
bool reaches(const GridAxis& axis, const Range& range, Map value_of) {
  for (std::uint32_t i = 0; i < axis.count; ++i) {
    if (range.contains(value_of(axis.at(i)))) return true;
  }
  return false;
}

}  // namespace

GridDictionary::GridDictionary(const Options& options)
    : ChirpletDictionary(options), size_(options.grid->size()), zero_phase_(options.phase == Phase::zero) {
  const Grid& grid = *options.grid;
  const double rate = options.rate;
  grid_ = {scaled(grid.tc, 1), scaled(grid.fc, 1 / rate), scaled(grid.logdt, 1, std::log(rate)),
           scaled(grid.c, 2 / (rate * rate))};

  const Range time = padded(std::nullopt, 1);
  const Range frequency = padded(options.frequency, 1 / rate);
  const Range width = padded(options.width, rate);
  const Range chirp = padded(options.chirp, 1 / (rate * rate));
  limits_ = {{time.low, frequency.low, width.low, chirp.low}, {time.high, frequency.high, width.high, chirp.high}};
  const auto same = [](double value) { return value; };
  if (!reaches(grid_.frequency, frequency, same) || !reaches(grid_.chirp, chirp, same) ||
      !reaches(grid_.log_width, width, [](double value) { return std::exp(value); })) {
    throw OptionError("no atom of the grid lies within the limits on freq, width and chirp");
  }
}

void GridDictionary::render(std::size_t index, std::span<double> rows) const {
  std::fill(rows.begin(), rows.end(), 0.0);
  const Shape<double> shape = grid_.shape(static_cast<std::uint32_t>(index));
  if (!limits_.contain(shape)) return;

  const auto length = static_cast<std::int64_t>(window());
  double* sine = zero_phase_ ? nullptr : &rows[row_length()];
  Sums<double> sums{};
  visit_samples(shape, 1, 0, length, [&](std::int64_t n, std::complex<double> value) {
    const Complex<double> g{value.real(), value.imag()};
    sums.envelope[0] += norm(g);
    sums.mirror[0] = sums.mirror[0] + g * g;
    rows[n] = g.re;
    if (is_complex()) rows[length + n] = g.im;
    if (sine == nullptr) return;
    sine[n] = g.im;
    if (is_complex()) sine[length + n] = -g.re;
  });
  const auto weights = GridWeights<double>::of(sums, is_complex(), zero_phase_);
  for (std::size_t n = 0; n < row_length(); ++n) {
    if (sine != nullptr) sine[n] = weights.cross * rows[n] + weights.sine * sine[n];
    rows[n] *= weights.cosine;
  }
}

}  // namespace act::detail
