#include <act/error.hpp>
#include <act/plan.hpp>
#include <act/sparse.hpp>
#include <act/stream.hpp>

#include <algorithm>
#include <limits>

#include "core/engine.hpp"
#include "core/fit/prepare.hpp"
#include "core/segment.hpp"
#include "core/stopwatch.hpp"

namespace act {
namespace {

template <class Sample>
void add_model(const Result& result, const Plan& plan, std::span<Sample> model) {
  const double rate = plan.options().rate;
  add_trends(result.windows, rate, model);
  add_atoms(plan.dictionary(), result.atoms, rate, model);
}

/// Rebuilt in double precision from the atoms as returned, so it is exactly what a reader of them would find.
std::vector<double> residual_of(const Result& result, const SignalView& samples, const Plan& plan) {
  const std::size_t planes = samples.is_complex() ? 2 : 1;
  std::vector<double> residual(samples.size * planes);
  if (samples.is_complex()) {
    add_model(result, plan, std::span(reinterpret_cast<std::complex<double>*>(residual.data()), samples.size));
  } else {
    add_model(result, plan, std::span(residual));
  }
  for (std::size_t n = 0; n < samples.size; ++n) {
    const auto sample = detail::sample_at({samples.part(n, 1).data, 0, 1, samples.type, Detrend::none}, 0);
    const bool gap = !std::isfinite(sample.re) || !std::isfinite(sample.im);
    for (std::size_t plane = 0; plane < planes; ++plane) {
      double& value = residual[n * planes + plane];
      value = gap ? std::numeric_limits<double>::quiet_NaN() : (plane == 0 ? sample.re : sample.im) - value;
    }
  }
  return residual;
}

}  // namespace

Plan::Plan(const Options& options) : engine_(std::make_unique<detail::Engine>(options)) {}
Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;
Plan::~Plan() = default;

const Options& Plan::options() const { return engine_->problem().options; }
const Dictionary& Plan::dictionary() const { return *engine_->problem().dictionary; }
std::string Plan::hardware() const { return engine_->hardware(); }

Result Plan::fit_windows(SignalView samples) {
  const detail::Stopwatch stopwatch;
  const Options& settings = options();
  detail::check_sample_type(settings, samples);
  if (settings.whiten) throw OptionError("whitening needs one continuous recording; use transform, not fit_windows");
  std::vector<detail::WindowInput> inputs;
  for (std::size_t first = 0; first < samples.size; first += settings.window) {
    const SignalView window = samples.part(first, std::min(settings.window, samples.size - first));
    inputs.push_back({window.data, 0, static_cast<int>(window.size), window.type, settings.detrend});
  }

  Result result;
  result.windows.reserve(inputs.size());
  if (!settings.snr && !settings.stop_at_noise) result.atoms.reserve(inputs.size() * settings.order);
  engine_->fit(inputs, samples.device, [&](std::size_t number, const Result& fits) {
    auto found = fits.atoms.begin();
    for (WindowSummary summary : fits.windows) {
      const auto first = static_cast<std::int64_t>(number * settings.window);
      const std::int64_t last = first + inputs[number].length;
      summary.start = static_cast<double>(first) / settings.rate;
      summary.end = static_cast<double>(last) / settings.rate;
      summary.number = number++;
      result.windows.push_back(summary);
      for (std::uint32_t i = 0; i < summary.atoms; ++i) {
        Atom& atom = result.atoms.emplace_back(*found++);
        detail::place_atom(atom, first, last, settings.rate);
        atom.cut = detail::is_cut(atom, 0, static_cast<std::int64_t>(samples.size), settings.rate);
        atom.window = summary.number;
      }
    }
    result.timing += fits.timing;
  });
  if (settings.keep_residual && samples.device < 0) result.residual = residual_of(result, samples, *this);
  result.timing.total = stopwatch.seconds();
  return result;
}

Result Plan::transform(SignalView samples) {
  const detail::Stopwatch stopwatch;
  std::optional<Whitening> whitening;
  std::vector<double> whitened;
  if (options().whiten) {
    detail::check_sample_type(options(), samples);
    NoiseEstimator noise(options().rate, options().complex);
    noise.push(samples);
    WhiteningFilter filter(whitening.emplace(noise.whitening(options().frequency)));
    whitened = filter.push(samples);
    const std::vector<double> rest = filter.finish();
    whitened.insert(whitened.end(), rest.begin(), rest.end());
    samples.data = whitened.data();
    samples.type = options().complex ? SampleType::complex128 : SampleType::float64;
  }
  Stream stream(*this);
  stream.push(stream.add_channel(), samples);
  Result result = stream.finish();
  result.whitening = std::move(whitening);
  if (options().keep_residual) result.residual = residual_of(result, samples, *this);
  result.timing.total = stopwatch.seconds();
  return result;
}

Result transform(SignalView samples, const Options& options) { return Plan(options).transform(samples); }

}  // namespace act
