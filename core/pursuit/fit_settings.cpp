#include "core/pursuit/fit_settings.hpp"

#include <algorithm>
#include <bit>

#include "core/condition/band_filter.hpp"
#include "core/condition/channel_spread.hpp"

namespace act::detail {
namespace {

constexpr double narrowest_width = 0.2;  // its neighbours are 4e-6 of the peak: a single click
constexpr double widest_in_windows = 1000;
constexpr double fastest_chirp = 0.5;

/// A frequency that leaves the band comes back as its alias, so the band's own edges need not stop a climb.
void open_band_edges(const Options& options, Bounds<double>& bounds) {
  double& low = bounds.low.frequency;
  double& high = bounds.high.frequency;
  const bool may_wrap = high >= 0.5 && options.phase == Phase::free;
  if (options.complex) {
    if (may_wrap && low <= -0.5) low = -(high = 1);
  } else if (bounds.low.chirp == -bounds.high.chirp) {
    const double reflected_low = 1 - low;
    if (low <= 0) low = -high;
    if (may_wrap) high = reflected_low;
  }
}

/// Whether searches try chirps on every other width in turn. The other stops promise that nothing above a level is
/// left, and a limit on widths or a band may leave too few to take turns.
bool alternates(const Options& options) {
  return options.effort == Effort::standard && options.refine != Refine::off && !options.stop_at_noise &&
         !options.has_recording_stop() && !options.width && !options.frequency && !options.grid;
}

/// The upper bound on time still lacks the residual's length.
template <class Real>
Bounds<Real> for_fit(Bounds<double> bounds) {
  bounds.low.time = bounds.high.time = -0.5;
  return {bounds.low.as<Real>(), bounds.high.as<Real>(), static_cast<Real>(bounds.sweep),
          static_cast<Real>(bounds.longest)};
}

}  // namespace

Bounds<double> shape_limits(const Options& options) {
  const double rate = options.rate;
  const auto window = static_cast<double>(options.window);
  Bounds<double> limits{{0, options.complex ? -0.5 : 0, narrowest_width, -fastest_chirp},
                        {window, 0.5, widest_in_windows * window, fastest_chirp}};
  if (const auto& band = options.frequency) {
    limits.low.frequency = std::max(limits.low.frequency, band->low / rate);
    limits.high.frequency = std::min(limits.high.frequency, band->high / rate);
    // A shorter atom spreads far outside the band, and would be spent on what the user left out.
    const double span = limits.high.frequency - limits.low.frequency;
    const bool from_zero = !options.complex && limits.low.frequency == 0;
    const bool whole_band = span >= (options.complex ? 1 : 0.5);
    if (!whole_band && !options.grid) {
      limits.low.width = std::clamp(1 / (pi<double> * span * (from_zero ? 2 : 1)), narrowest_width, window / 4);
      // So would one that sweeps across the band and on.
      if (!options.chirp) limits.sweep = std::max(span, 1 / window) / 2;
      limits.longest = window / 2;
    }
  }
  if (const auto& width = options.width) {
    limits.high.width = std::min(width->high * rate, std::max(limits.high.width, width->low * rate));
    limits.low.width = std::min(std::max(width->low * rate, narrowest_width), limits.high.width);
  }
  if (const auto& chirp = options.chirp) {
    limits.low.chirp = std::max(-fastest_chirp, chirp->low / rate / rate);
    limits.high.chirp = std::min(fastest_chirp, chirp->high / rate / rate);
  }
  return limits;
}

tuning::DescentPace descent_pace(const Options& options) {
  const bool descends = options.atoms || options.total_snr;
  const bool fast = descends && options.effort == Effort::fast && options.refine != Refine::off;
  return fast ? tuning::fast_descent : tuning::usual_descent;
}

template <class Real>
FitSettings<Real> fit_settings(const Options& options) {
  Bounds<double> bounds = shape_limits(options);
  const bool thorough = options.effort == Effort::thorough && options.refine != Refine::off;
  FitSettings<Real> settings{};
  // Whitening leaves nothing outside the band.
  settings.noise_low = static_cast<Real>(options.whiten ? bounds.low.frequency : options.complex ? -0.5 : 0);
  settings.noise_high = static_cast<Real>(options.whiten ? bounds.high.frequency : 0.5);
  open_band_edges(options, bounds);
  settings.bounds = for_fit<Real>(bounds);
  settings.target_ratio = static_cast<Real>(options.snr ? std::pow(10, -*options.snr / 10) : -1);
  const double reuse = thorough                               ? tuning::thorough_window_reuse
                       : options.window > tuning::long_window ? tuning::long_window_reuse
                                                              : tuning::window_reuse;
  settings.reuse_ratio = static_cast<Real>(options.refine == Refine::off ? 0 : reuse);
  settings.kept_share = thorough ? Real(0.25) : options.refine == Refine::off ? 1 : settings.reuse_ratio;
  settings.channels = options.group;
  settings.locked = options.shared == Sharing::locked;
  settings.max_lag = static_cast<Real>(options.group > 1 ? options.max_delay.value_or(0) * options.rate : 0);
  settings.lag_toll = static_cast<Real>((1 - 1.0 / options.group) / Spread::of_independent(options.group).threshold);
  settings.window = static_cast<int>(options.window);
  settings.order = options.order;
  settings.starts = thorough ? 3 : 1;
  settings.refit_passes = (options.effort == Effort::fast ? 1 : 3) * (options.group > 1 ? 2 : 1);
  settings.refit_share = Real(1) / static_cast<Real>(std::min(options.group, tuning::most_refit_relief));
  settings.refine = options.refine;
  settings.complex = options.complex;
  settings.zero_phase = options.phase == Phase::zero;
  settings.stop_at_noise = options.stop_at_noise;
  const bool fits_together = options.refine == Refine::joint && !settings.zero_phase && options.group == 1;
  settings.fit_all_at_once = fits_together && thorough;
  settings.parts_pairs = fits_together && options.effort != Effort::fast;
  std::ranges::fill(settings.chirped, ~0U);
  if (alternates(options)) {
    // A weak chirp may be all there is to find, so a window's first search also has every size near its own.
    const auto size = static_cast<unsigned>(std::bit_floor(options.window));
    settings.chirped[0] = tuning::first_chirped_sizes | size | size / 2 | size / 4;
    settings.chirped[1] = tuning::first_chirped_sizes;
    settings.chirped[2] = ~tuning::first_chirped_sizes;
  }
  settings.extra_atoms =
      settings.fit_all_at_once && !options.snr && !options.stop_at_noise && !options.has_recording_stop() ? 3 : 0;
  return settings;
}

template <class Real>
ViewBatch<Real> view_settings(const Options& options, const ViewShape& shape) {
  ViewBatch<Real> batch{};
  batch.shape = shape;
  batch.settings = batch.shown.settings = fit_settings<Real>(options);
  batch.shown.settings.fit_all_at_once = false;
  std::ranges::fill(batch.shown.settings.chirped, ~0U);
  batch.shown.cell_count = batch.strip_cells = 1;
  const double reuse = options.effort == Effort::thorough ? tuning::thorough_view_reuse
                       : alternates(options)              ? tuning::alternating_view_reuse
                                                          : tuning::view_reuse;
  batch.settings.reuse_ratio = static_cast<Real>(options.refine == Refine::off ? 1 : reuse);
  Bounds<double> bounds = shape_limits(options);
  if (options.stop_at_noise && bounds.sweep == 0 && !options.chirp && !options.grid) {
    // A chirp that wraps round the spectrum again and again has lines where the noise floor expects none.
    batch.settings.bounds.sweep = bounds.sweep = options.complex ? 0.5 : 0.25;
    batch.settings.bounds.longest = bounds.longest = static_cast<double>(options.window) / 2;
  }
  batch.band = for_fit<Real>(bounds);
  if (!shape.band) return batch;
  // What the filter lets through beside the band gets atoms of its own.
  bounds.low.frequency -= 2 * band_transition(options);
  bounds.high.frequency += 2 * band_transition(options);
  if (!options.complex) bounds.low.frequency = std::max(bounds.low.frequency, 0.0);
  open_band_edges(options, bounds);
  batch.settings.bounds = for_fit<Real>(bounds);
  return batch;
}

template ViewBatch<float> view_settings(const Options&, const ViewShape&);
template ViewBatch<double> view_settings(const Options&, const ViewShape&);
template FitSettings<float> fit_settings(const Options&);
template FitSettings<double> fit_settings(const Options&);

}  // namespace act::detail
