#include "backends/host/host_backend.hpp"

#include <algorithm>

#include "backends/host/host_views.hpp"
#include "core/dictionary/chirplet_dictionary.hpp"
#include "core/pursuit/fit_settings.hpp"
#include "core/pursuit/report.hpp"
#include "core/stopwatch.hpp"

namespace act::detail {
namespace {

template <class Real>
class HostBackend final : public Backend {
 public:
  HostBackend(const Problem& problem, std::unique_ptr<HostSearch<Real>> search, const HostKernels<Real>& kernels,
              std::size_t preferred)
      : problem_(problem),
        search_(std::move(search)),
        kernels_(kernels),
        pool_(problem.pool),
        is_asked_(problem.options.batch > 0) {
    batch_.settings = fit_settings<Real>(problem.options);
    batch_.layout = static_cast<const ChirpletDictionary&>(*problem.dictionary).layout();
    batch_.cell_count = search_->cells();
    if (batch_.cell_count == 1) batch_.settings.reuse_ratio = 0;
    const std::size_t fits = std::max<std::size_t>(host_batch_bytes / batch_.bytes_per_window(), pool_.size());
    capacity_ = std::min(problem.options.batch > 0 ? problem.options.batch : preferred, fits);
  }

  [[nodiscard]] std::size_t capacity() const override { return capacity_; }

  void load(std::span<const WindowInput> windows, bool /*in_device_memory*/) override {
    count_ = windows.size();
    timing_ = {};
    const auto hold = [this](auto& storage, std::size_t per_window) {
      if (storage.size() < count_ * per_window) storage.resize(count_ * per_window);
      return storage.data();
    };
    batch_.residuals = hold(residuals_, batch_.residual_size());
    batch_.atoms = hold(atoms_, batch_.settings.capacity());
    batch_.states = hold(states_, 1);
    batch_.cells = hold(cells_, batch_.cell_count);
    batch_.workspaces = hold(workspaces_, batch_.settings.fit_all_at_once ? 1 : 0);
    pool_.for_each(count_, [&](std::size_t w, int) { Fit::load(team(), batch_, static_cast<int>(w), windows[w]); });
  }

  void search() override {
    const Stopwatch stopwatch;
    std::vector<int> waiting;
    for (std::size_t w = 0; w < count_; ++w) {
      if (states_[w].needs_search) waiting.push_back(static_cast<int>(w));
    }
    if (!waiting.empty()) search_->run(batch_, waiting, pool_);
    timing_.search += stopwatch.seconds();
  }

  void advance() override { on_each_window(&Fit::advance); }

  [[nodiscard]] bool any_active() override {
    return std::any_of(states_.data(), states_.data() + count_, [](const auto& state) { return state.active; });
  }

  Report read() override {
    on_each_window(&Fit::finish);
    return report_of<Real>(problem_, {states_.data(), count_}, atoms_.data(), batch_.settings.capacity(), timing_);
  }

  std::unique_ptr<ViewBackend> make_view_backend() override {
    return make_host_views(problem_, *search_, kernels_, capacity_, is_asked_);
  }

 private:
  using Fit = WindowFit<Real, HostTeam<Real>>;

  [[nodiscard]] HostTeam<Real> team() const { return {{}, &kernels_}; }

  void on_each_window(void (Fit::*step)()) {
    const Stopwatch stopwatch;
    pool_.for_each(count_, [&](std::size_t w, int) {
      Fit fit(team(), batch_, static_cast<int>(w));
      (fit.*step)();
    });
    timing_.refine += stopwatch.seconds();
  }

  const Problem& problem_;
  std::unique_ptr<HostSearch<Real>> search_;
  HostKernels<Real> kernels_;
  ThreadPool& pool_;
  bool is_asked_;
  Batch<Real> batch_{};
  std::size_t capacity_;
  std::size_t count_ = 0;
  std::vector<Real> residuals_;
  std::vector<Component<Real>> atoms_;
  std::vector<WindowState<Real>> states_;
  std::vector<Candidate> cells_;
  std::vector<JointWorkspace<Real>> workspaces_;
  Timing timing_;
};

}  // namespace

template <class Real>
std::unique_ptr<Backend> make_host_backend(const Problem& problem, std::unique_ptr<HostSearch<Real>> search,
                                           const HostKernels<Real>& kernels, std::size_t batch) {
  return std::make_unique<HostBackend<Real>>(problem, std::move(search), kernels, batch);
}

template std::unique_ptr<Backend> make_host_backend(const Problem&, std::unique_ptr<HostSearch<float>>,
                                                    const HostKernels<float>&, std::size_t);
template std::unique_ptr<Backend> make_host_backend(const Problem&, std::unique_ptr<HostSearch<double>>,
                                                    const HostKernels<double>&, std::size_t);

}  // namespace act::detail
