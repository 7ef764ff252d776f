// The whole fit on the GPU: a batch goes up once and its atoms come down once.
#include <act/error.hpp>

#include <algorithm>
#include <cstring>
#include <map>

#include "backends/cuda/descriptions.hpp"
#include "backends/cuda/steps.cuh"
#include "backends/registry.hpp"
#include "core/pursuit/fit_settings.hpp"
#include "core/pursuit/report.hpp"

namespace act::detail {
namespace {

/// Each lane has a thread and a stream, so that one's copies and host work overlap the others' kernels.
constexpr int lanes_per_device = 6;
constexpr std::size_t batch_memory_limit = std::size_t{512} << 20;
/// Beyond this, a copy engine brings the samples sooner than the kernel that reads them.
constexpr std::size_t most_fetched_bytes = 64 << 10;

using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;
using RunnableGraph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

/// A million samples; up to four million where that is too few windows to fill the GPU.
std::size_t preferred_batch(std::size_t window) {
  constexpr std::size_t samples = std::size_t{1} << 20;
  return std::clamp<std::size_t>(768, samples / window, 4 * samples / window);
}

template <class Real>
class CudaBackend final : public Backend {
 public:
  CudaBackend(const Problem& problem, int device, std::shared_ptr<DeviceSearch<Real>> search, const Batch<Real>& batch,
              std::size_t capacity, std::size_t room)
      : problem_(problem),
        device_(device),
        search_(std::move(search)),
        capacity_(capacity),
        asked_(problem.options.batch),
        room_(room),
        batch_(batch) {
    const DeviceScope scope(device_);
    stream_ = make_stream();
  }

  [[nodiscard]] std::size_t capacity() const override { return capacity_; }
  [[nodiscard]] int device() const override { return device_; }

  void load(std::span<const WindowInput> windows, bool in_device_memory) override {
    const DeviceScope scope(device_);
    count_ = int(windows.size());
    SignalView kind;
    kind.type = windows.front().type;
    const std::size_t window_bytes = in_device_memory ? 0 : problem_.options.window * kind.bytes_per_sample();
    constexpr std::size_t head_bytes = Passage<Real>::head_bytes;
    record_size_ = int(groups_covering(head_bytes + window_bytes, sizeof(uint4)));
    make_room();

    for (std::size_t w = 0; w < windows.size(); ++w) {
      uint4* record = staged_.data() + w * record_size_;
      auto* head = std::construct_at(reinterpret_cast<WindowInput*>(record), windows[w]);
      if (in_device_memory) continue;
      std::memcpy(record + head_bytes / sizeof(uint4), head->samples, head->length * kind.bytes_per_sample());
      head->samples = records_.data() + w * record_size_ + head_bytes / sizeof(uint4);
    }
    queued_ = {Step::load};
  }

  void search() override { queued_.push_back(Step::search); }
  void advance() override { queued_.push_back(Step::advance); }

  [[nodiscard]] bool any_active() override {
    run_queued();
    return std::any_of(read_states_.data(), read_states_.data() + count_, [](auto& state) { return state.active; });
  }

  Report read() override {
    queued_.push_back(Step::finish);
    run_queued();
    return report_of<Real>(problem_, {read_states_.data(), std::size_t(count_)}, read_atoms_.data(),
                           batch_.settings.capacity());
  }

  std::unique_ptr<ViewBackend> make_view_backend() override {
    return make_device_views(problem_, device_, *search_, asked_, room_);
  }

 private:
  /// Memory grows with the batches that come, so that a short job starts quickly.
  void make_room() {
    const std::size_t windows = count_ > few_windows ? capacity_ : std::min<std::size_t>(capacity_, few_windows);
    bool moved = false;
    const auto hold = [&](auto& array, std::size_t size) {
      moved = array.reserve(size) || moved;
      return array.data();
    };
    hold(staged_, windows * record_size_);
    hold(records_, windows * record_size_);
    hold(scratch_, search_->scratch_bytes(windows));
    hold(read_states_, windows);
    hold(read_atoms_, windows * batch_.settings.capacity());
    batch_.residuals = hold(residuals_, windows * batch_.residual_size());
    batch_.atoms = hold(atoms_, windows * batch_.settings.capacity());
    batch_.states = hold(states_, windows);
    batch_.cells = hold(cells_, windows * batch_.cell_count);
    batch_.workspaces = hold(workspaces_, batch_.settings.fit_all_at_once ? windows : 0);
    if (moved) graphs_.clear();
  }

  void launch_queued() {
    cudaStream_t stream = stream_.get();
    Passage<Real> passage{records_.data(), staged_.data(), record_size_, nullptr, read_atoms_.data()};
    const std::size_t words = std::size_t(count_) * record_size_;
    if (!queued_.empty() && queued_.front() == Step::load && words * sizeof(uint4) > most_fetched_bytes)
      copy_async(records_.data(), std::exchange(passage.staged, nullptr), words, stream);
    auto fits_left = std::ssize(queued_) - std::ranges::count(queued_, Step::search);
    for (const Step step : queued_) {
      if (step == Step::search) {
        search_->queue(batch_, count_, scratch_.data(), stream);
      } else {
        if (--fits_left == 0) passage.states = read_states_.data();
        queue_fit(step, batch_, passage, count_, stream);
      }
    }
  }

  /// Null if that fails, as it does when another library in the process uses the GPU meanwhile.
  RunnableGraph record_queued() {
    cudaGraph_t recorded = nullptr;
    cudaGraphExec_t runnable = nullptr;
    bool whole = cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal) == cudaSuccess;
    if (whole) {
      try {
        launch_queued();
      } catch (const Error&) {
        whole = false;  // a real fault comes again in the plain launch
      }
      whole = cudaStreamEndCapture(stream_.get(), &recorded) == cudaSuccess && whole;
    }
    const Graph graph(recorded);
    whole = whole && cudaGraphInstantiate(&runnable, recorded, 0) == cudaSuccess;
    cudaGetLastError();
    return RunnableGraph(whole ? runnable : nullptr);
  }

  /// Small work that comes a second time is recorded as a graph, and replayed from then on.
  void run_queued() {
    const DeviceScope scope(device_);
    bool replayed = false;
    if (count_ <= few_windows) {
      auto [entry, is_new] = graphs_.try_emplace({count_, record_size_, queued_});
      if (!is_new && !entry->second) entry->second = record_queued();
      replayed = entry->second != nullptr;
      if (replayed) ACT_CUDA_CHECK(cudaGraphLaunch(entry->second.get(), stream_.get()));
    }
    if (!replayed) launch_queued();
    queued_.clear();
    if (count_ > few_windows) return sleep_until_done(stream_.get());
    ACT_CUDA_CHECK(cudaStreamSynchronize(stream_.get()));
  }

  const Problem& problem_;
  int device_;
  std::shared_ptr<DeviceSearch<Real>> search_;
  std::size_t capacity_;
  std::size_t asked_;
  std::size_t room_;  // bytes
  Batch<Real> batch_;
  CudaStream stream_;
  int count_ = 0;
  int record_size_ = 0;
  std::vector<Step> queued_;
  std::map<std::tuple<int, int, std::vector<Step>>, RunnableGraph> graphs_;

  PinnedArray<uint4> staged_;
  PinnedArray<WindowState<Real>> read_states_;
  PinnedArray<Component<Real>> read_atoms_;
  DeviceArray<uint4> records_;
  DeviceArray<std::byte> scratch_;
  DeviceArray<Real> residuals_;
  DeviceArray<Component<Real>> atoms_;
  DeviceArray<WindowState<Real>> states_;
  DeviceArray<Candidate> cells_;
  DeviceArray<JointWorkspace<Real>> workspaces_;
};

template <class Real>
std::shared_ptr<DeviceSearch<Real>> search_for(const Dictionary& dictionary) {
  if (const auto* automatic = dynamic_cast<const AutomaticDictionary*>(&dictionary))
    return make_device_search<Real>(*automatic);
  if (const auto* grid = dynamic_cast<const GridDictionary*>(&dictionary)) return make_device_search<Real>(*grid);
  throw OptionError("back end cuda searches only chirplets; for your own atoms use `backend=cuda-sparse` or cublas");
}

template <class Real>
BackendList make(const Problem& problem) {
  const Options& options = problem.options;
  const std::vector<int> devices = chosen_devices(options);
  std::size_t capacity = options.batch > 0 ? options.batch : preferred_batch(options.window);
  std::vector<std::shared_ptr<DeviceSearch<Real>>> searches;
  std::size_t room = batch_memory_limit;
  Batch<Real> batch{};
  batch.settings = fit_settings<Real>(options);
  for (const int device : devices) {
    const DeviceScope scope(device);
    const auto& search = searches.emplace_back(search_for<Real>(*problem.dictionary));
    batch.cell_count = search->cells();
    if (batch.cell_count == 1) batch.settings.reuse_ratio = 0;
    // The batch shrinks until all the lanes on this card fit in most of what is free.
    const std::size_t lanes = lanes_per_device * std::count(devices.begin(), devices.end(), device);
    room = std::min(free_device_memory() / 10 * 8 / lanes, room);
    const std::size_t per_window = batch.bytes_per_window() + options.window * sizeof(Complex<double>);
    capacity = std::min(capacity, std::max<std::size_t>(room / per_window, 1));
    while (capacity > 1 && capacity * per_window + search->scratch_bytes(capacity) > room) capacity -= capacity / 8 + 1;
  }

  BackendList lanes;
  for (std::size_t lane = 0; lane < lanes_per_device * devices.size(); ++lane) {
    const auto& search = searches[lane % devices.size()];
    batch.layout = search->layout();
    lanes.push_back(
        std::make_unique<CudaBackend<Real>>(problem, devices[lane % devices.size()], search, batch, capacity, room));
  }
  return lanes;
}

}  // namespace

BackendEntry cuda_entry() {
  return {"cuda", cuda_description, probe_devices, [](const Problem& problem) {
            return problem.options.precision == Precision::float32 ? make<float>(problem) : make<double>(problem);
          }};
}

}  // namespace act::detail
