#include "app/measure/measurement.hpp"

#include <act/error.hpp>
#include <act/plan.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include "core/pursuit/backend.hpp"
#include "core/stopwatch.hpp"

#ifdef __GLIBC__
#include <dlfcn.h>
#include <malloc.h>
#endif

namespace act::bench {
namespace {

using detail::Stopwatch;

constexpr std::size_t most_batch_windows = 65536;

void forget_peak_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
  // The command may be linked with TCMalloc.
  if (void* release = dlsym(RTLD_DEFAULT, "MallocExtension_ReleaseFreeMemory")) reinterpret_cast<void (*)()>(release)();
#endif
  std::ofstream("/proc/self/clear_refs") << "5";
}

double peak_memory() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    double kilobytes = 0;
    if (word == "VmHWM:" && status >> kilobytes) return kilobytes * 1024;
  }
  return std::nan("");
}

Spread spread_of(const std::vector<double>& values) {
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  return {std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size()), *low, *high};
}

/// The median time of as many runs as fit in `seconds`, and of at least one.
template <class Work>
double median_time(double seconds, const Work& work) {
  std::vector<double> times;
  for (const Stopwatch all; times.empty() || all.seconds() < seconds;) {
    const Stopwatch one;
    work();
    times.push_back(one.seconds());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

/// work(number) is run on each of the timed windows, after once to warm up.
template <class Work>
Spread time_each_window(double seconds, const Work& work) {
  work(0);
  std::vector<double> times(timed_windows);
  for (std::size_t w = 0; w < timed_windows; ++w) times[w] = median_time(seconds / timed_windows, [&] { work(w); });
  return spread_of(times);
}

/// Silent windows have no SNR and are left out.
Spread snr_of(const std::vector<WindowSummary>& windows) {
  std::vector<double> snrs;
  for (const WindowSummary& summary : windows) {
    if (std::isfinite(summary.snr())) snrs.push_back(summary.snr());
  }
  return spread_of(snrs.empty() ? std::vector{std::nan("")} : snrs);
}

void measure_transforms(const Workload& workload, double seconds, Measurement& out) {
  const Stopwatch setup;
  Plan plan(out.what.options);
  out.setup = setup.seconds();
  out.hardware = plan.hardware();

  std::vector<WindowSummary> fitted(timed_windows);
  out.transform = time_each_window(
      seconds, [&](std::size_t w) { fitted[w] = plan.fit_windows(workload.timed_window(w)).windows.at(0); });
  out.snr = snr_of(fitted);

  // The batch grows until it takes long enough to time. That also warms the back end up.
  std::vector<float> batch = workload.repeated(timed_windows);
  while (batch.size() < most_batch_windows * window && plan.fit_windows(batch).timing.total < seconds / 4) {
    batch = workload.repeated(std::min(2 * batch.size() / window, most_batch_windows));
  }
  out.batch_windows = batch.size() / window;
  out.batch_snr = snr_of(plan.fit_windows(batch).windows).mean;
  out.windows_per_second =
      static_cast<double>(out.batch_windows) / median_time(seconds, [&] { plan.fit_windows(batch); });
}

void measure_searches(const Workload& workload, double seconds, Measurement& out) {
  const detail::Problem problem(out.what.options);
  const detail::BuiltBackend built = detail::build_backend(problem);
  detail::Backend& backend = *built.lanes.front();
  const auto search = [&](std::span<const detail::WindowInput> windows) {
    backend.load(windows, false);
    backend.search();
    if (!backend.any_active() && windows.size() > 1) throw Error("the signal is silent");
  };
  out.search = time_each_window(seconds, [&](std::size_t w) {
    const detail::WindowInput input{workload.timed_window(w).data(), window, SampleType::float64,
                                    problem.options.detrend};
    search({&input, 1});
  });

  const std::vector<float> samples = workload.repeated(backend.capacity());
  std::vector<detail::WindowInput> batch;
  for (std::size_t first = 0; first < samples.size(); first += window) {
    batch.push_back({&samples[first], window, SampleType::float32, problem.options.detrend});
  }
  search(batch);
  out.search_in_batch = median_time(seconds, [&] { search(batch); }) / static_cast<double>(batch.size());
}

}  // namespace

std::vector<Case> cases(const std::vector<std::string>& backend_names, const Options& common,
                        const Workload& workload) {
  std::vector<Case> all;
  for (const std::string& name : backend_names) {
    Options options = common;
    options.backend = name;
    options.rate = workload.rate;
    options.window = window;
    options.order = 10;
    options.detrend = workload.detrend ? Detrend::linear : Detrend::none;
    options.keep_residual = false;
    for (const Effort effort : {Effort::fast, Effort::standard, Effort::thorough}) {
      options.effort = effort;
      if (name == "cpu" || name == "cuda") all.push_back({std::string(to_string(effort)), options});
    }
    options.effort = Effort::standard;
    options.grid = Grid::parse("tc=0:511:16,fc=0.5:20:1,logdt=-1.9:-0.1:0.08,c=-20:20:1");
    options.phase = Phase::zero;
    options.refine = Refine::single;
    all.push_back({"reference", options});
  }
  return all;
}

Measurement measure(const Case& what, const Workload& workload, double seconds) {
  Measurement out;
  out.what = what;
  forget_peak_memory();
  try {
    measure_transforms(workload, seconds, out);
    measure_searches(workload, seconds, out);
  } catch (const Error& error) {
    out.failure = error.what();
  }
  out.peak_memory = peak_memory();
  return out;
}

}  // namespace act::bench
