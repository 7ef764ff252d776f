#include <act/error.hpp>
#include <act/plan.hpp>
#include <act/sparse.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <limits>
#include <memory>

#include "core/pursuit/report.hpp"
#include "core/samples.hpp"
#include "core/session/route.hpp"

namespace act {
namespace {

/// The samples as they were fitted, less the trends and atoms as returned: exactly what a reader of those would find.
std::vector<double> residual_of(const Result& result, const Plan& plan, detail::Recording recording) {
  const Options& options = plan.options();
  std::vector<double> residual;
  for (detail::Piece piece; recording.read(piece);) {
    residual.insert(residual.end(), piece.blocks[0].begin(), piece.blocks[0].end());
  }
  const auto subtract_from = [&]<class Sample>(std::span<Sample> samples) {
    constexpr double missing = std::numeric_limits<double>::quiet_NaN();
    for (Sample& sample : samples) sample = -sample;
    add_trends(result.windows, options.rate, samples);
    add_atoms(plan.dictionary(), result.atoms, options.rate, samples);
    for (Sample& sample : samples) {
      sample *= std::isfinite(std::real(sample)) && std::isfinite(std::imag(sample)) ? -1 : missing;
    }
  };
  options.complex ? subtract_from(as_complex(residual)) : subtract_from(std::span(residual));
  return residual;
}

/// Faults on small pages take longer than a GPU needs to fill them. It is only advice, so a refusal does not matter.
template <class Value>
void reserve_huge_pages(std::vector<Value>& values, std::size_t count) {
  values.reserve(count);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{2} << 20;
  void* memory = values.data();
  std::size_t bytes = count * sizeof(Value);
  if (std::align(page, page, memory, bytes) != nullptr) madvise(memory, bytes / page * page, MADV_HUGEPAGE);
#endif
}

SourceOpener opener_of(const SignalView& samples, double rate) {
  return [=] { return open_rows({samples, {"signal"}, {}, rate, ""}); };
}

Settings settings_of(const Options& options) {
  Settings settings;
  settings.options = options;
  return settings;
}

}  // namespace

Plan::Plan(const Options& options)
    : route_(std::make_unique<detail::Route>(settings_of(options))), engine_(route_->engine_for(options)) {}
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
  if (settings.shared != Sharing::none) throw OptionError("`shared` needs a Session or a Stream, not fit_windows");
  if (settings.has_recording_stop())
    throw OptionError("a stop for the whole recording needs transform, not fit_windows");
  const std::size_t windows = (samples.size + settings.window - 1) / settings.window;
  Result result;
  reserve_huge_pages(result.windows, windows);
  if (engine_->problem().tiling.rationed) reserve_huge_pages(result.atoms, windows * settings.order);
  detail::Pending pending;
  std::vector<detail::WindowTask> tasks;
  for (std::size_t next = 0; result.windows.size() < windows;) {
    for (tasks.clear(); next < windows && tasks.size() < settings.batch; ++next) {
      const std::size_t first = next * settings.window;
      const SignalView window = samples.part(first, std::min(settings.window, samples.size - first));
      const detail::WindowInput input{window.data, static_cast<int>(window.size), window.type, settings.detrend};
      tasks.push_back({input, {}, {}, static_cast<std::int64_t>(next), static_cast<std::int64_t>(samples.size)});
    }
    engine_->fit(tasks, samples.device, windows <= settings.batch, pending);
    if (next == windows) pending.wait_for_oldest();
    while (auto yield = pending.take()) {
      detail::append(result, yield->result);
      engine_->recycle(std::move(yield->result));
    }
  }
  if (settings.keep_residual && samples.device < 0 && samples.size > 0) {
    result.residual = residual_of(result, *this, {opener_of(samples, settings.rate), route_->settings(), false});
  }
  result.timing.total = stopwatch.seconds();
  return result;
}

Result Plan::transform(SignalView samples) {
  const detail::Stopwatch stopwatch;
  detail::check_sample_type(options(), samples);
  if (options().group > 1) throw OptionError("a `group` of channels needs a Session or a Stream, not transform");
  if (samples.size == 0) return {};
  Analysis analysis;
  const Job job{opener_of(samples, options().rate), [&] { return sink_into(analysis); }, {}, {}, {}};
  route_->run({&job, 1}, {}, samples.size > 65536);

  Result& result = analysis.result;
  result.whitening = analysis.info.channels[0].whitening;
  result.warnings = analysis.info.warnings;
  if (options().keep_residual && samples.device < 0) {
    result.residual = residual_of(result, *this, {job.open_source, route_->settings(), false, analysis.info.channels});
  }
  result.timing = analysis.info.timing;
  result.timing.total = stopwatch.seconds();
  return std::move(result);
}

Result transform(SignalView samples, const Options& options) { return Plan(options).transform(samples); }

}  // namespace act
