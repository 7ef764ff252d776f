#include "core/describe.hpp"

#include <act/error.hpp>

#include <algorithm>

#include "core/chirplet_dictionary.hpp"
#include "core/standard_errors.hpp"

namespace act::detail {
namespace {

/// Replaces a frequency outside the band by its alias, which has the same samples.
void fold_into_band(Shape<double>& shape, Complex<double>& amplitude, bool complex) {
  if (std::abs(shape.frequency) > 0.5) {
    const double turns = std::round(shape.frequency);
    shape.frequency -= turns;
    amplitude = amplitude * phasor(-turns * shape.time);
  }
  if (!complex && shape.frequency < 0) {
    shape.frequency = -shape.frequency;
    shape.chirp = -shape.chirp;
    amplitude = conj(amplitude);
  }
}

/// Rounding to single precision can leave a value just past a limit that it was held to.
double within(double value, const std::optional<Range>& range) {
  return range ? std::clamp(value, range->low, range->high) : value;
}

}  // namespace

template <class Real>
WindowSummary summarise_window(const WindowState<Real>& state, double rate) {
  if (!state.finite) throw Error("a window holds a sample that is not a finite number, or too large to add up");
  WindowSummary summary;
  summary.end = state.length / rate;
  summary.trend = {{state.offset.re, state.offset.im}, {state.slope.re * rate, state.slope.im * rate}};
  summary.signal_energy = state.signal_energy * square(state.scale);
  summary.residual_energy = state.residual_energy * square(state.scale);
  summary.atoms = state.atoms;
  summary.stop = state.stop;
  return summary;
}

template <class Real>
void describe_window(const Problem& problem, const WindowState<Real>& state, const Component<Real>* atoms,
                     Result& result) {
  const Options& options = problem.options;
  const double rate = options.rate;
  result.windows.push_back(summarise_window(state, rate));
  if (state.atoms == 0) return;

  const Layout layout = static_cast<const ChirpletDictionary&>(*problem.dictionary).layout();
  const bool on_grid = layout.block_count == 0 && options.refine == Refine::off;
  const NoiseSpectrum noise(state, options.complex);
  for (const Component<Real>& fitted : std::span(atoms, state.atoms)) {
    Shape<double> shape = on_grid ? layout.grid.shape(fitted.index) : fitted.shape.template as<double>();
    Complex<double> amplitude{fitted.amplitude.re, fitted.amplitude.im};
    fold_into_band(shape, amplitude, options.complex);
    const double magnitude = std::sqrt(norm(amplitude));

    Atom& atom = result.atoms.emplace_back();
    atom.time = shape.time / rate;
    atom.frequency = within(shape.frequency * rate, options.frequency);
    atom.width = within(shape.width / rate, options.width);
    atom.chirp = within(shape.chirp * rate * rate + 0.0, options.chirp);
    atom.amplitude = magnitude * state.scale;
    atom.phase = std::atan2(amplitude.im + 0.0, amplitude.re);  // adding 0 turns -0 into 0
    atom.energy = fitted.energy * square(state.scale);
    atom.end = state.length / rate;
    atom.index = on_grid ? std::int64_t{fitted.index} : -1;

    std::array<double, 5> envelope{};
    std::copy_n(fitted.envelope, envelope.size(), envelope.begin());
    const AtomErrors error = standard_errors(shape, magnitude, envelope, noise.near(shape, envelope), options);
    atom.error = {error.time / rate,         error.frequency * rate,        error.width / rate,
                  error.chirp * rate * rate, error.amplitude * state.scale, error.phase};
  }
}

template WindowSummary summarise_window(const WindowState<float>&, double);
template WindowSummary summarise_window(const WindowState<double>&, double);
template void describe_window(const Problem&, const WindowState<float>&, const Component<float>*, Result&);
template void describe_window(const Problem&, const WindowState<double>&, const Component<double>*, Result&);

}  // namespace act::detail
