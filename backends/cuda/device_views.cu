// The pursuit of long recordings on the GPU: a batch's samples go up once, and after both passes its atoms come down.
#include <algorithm>

#include "backends/cuda/steps.cuh"
#include "core/pursuit/fit_settings.hpp"

namespace act::detail {
namespace {

/// About as many as a large card holds at once, within bounds on the samples. For the large teams of long views, half
/// that is a twentieth faster, in two thirds of the memory.
std::size_t preferred_views(const Tiling& tiling, int threads) {
  const std::size_t resident = threads < 128 ? 65536 / threads : 256;
  return std::min<std::size_t>(resident, (std::size_t{1} << 22) / tiling.view_length() / tiling.channels);
}

/// Sizes vary from batch to batch, and to allocate again stops the whole device.
template <class Array>
auto* hold(Array& array, std::size_t count) {
  if (count > array.size()) array.reserve(count + count / 4);
  return array.data();
}

template <class Real>
class DeviceViews final : public ViewBackend {
 public:
  DeviceViews(const Problem& problem, int device, DeviceSearch<Real>& search, std::size_t windows, std::size_t room)
      : device_(device), window_search_(search), batch_(view_settings<Real>(problem.options, problem.tiling.views)) {
    const DeviceScope scope(device_);
    stream_ = make_stream();
    view_search_ = search.of_views(problem);
    batch_.layout = batch_.shown.layout = search.layout();
    if (view_search_ != nullptr) batch_.search_by(view_search_->tables());
    const std::size_t wanted =
        windows > 0 ? windows / batch_.shape.strips : preferred_views(problem.tiling, view_threads(batch_));
    capacity_ = std::max<std::size_t>(std::min(wanted, room / batch_.bytes_per_view()), 2);
  }

  [[nodiscard]] std::size_t capacity() const override { return capacity_; }
  [[nodiscard]] int searches_between_checks() const override { return 3; }

  void load(const ViewWork& work) override {
    const DeviceScope scope(device_);
    work_ = &work;
    std::size_t bytes = 0;
    const auto place = [&bytes](std::size_t size) {
      return std::exchange(bytes, bytes + groups_covering(size, 256) * std::size_t{256});
    };
    const std::size_t at[] = {place(std::span(work.views).size_bytes()), place(std::span(work.rows).size_bytes()),
                              place(std::span(work.lists).size_bytes()), place(std::span(work.noise).size_bytes()),
                              place(work.sample_count<Real>() * sizeof(Real))};
    std::byte* inputs = hold(inputs_, bytes);
    std::byte* staged = hold(staged_, bytes);
    const auto stage = [&]<class Value>(const std::vector<Value>& values, std::size_t offset) {
      std::copy(values.begin(), values.end(), reinterpret_cast<Value*>(staged + offset));
      return reinterpret_cast<Value*>(inputs + offset);
    };
    batch_.views = stage(work.views, at[0]);
    batch_.rows = stage(work.rows, at[1]);
    batch_.lists = stage(work.lists, at[2]);
    batch_.noise = stage(work.noise, at[3]);
    batch_.samples = reinterpret_cast<Real*>(inputs + at[4]);
    work.copy_samples(reinterpret_cast<Real*>(staged + at[4]));
    copy_async(inputs, staged, bytes, stream_.get());

    const std::size_t room = work.views.size() * batch_.shape.capacity;
    batch_.atoms = hold(atoms_, room + work.earlier_atoms);
    if (work.earlier_atoms > 0) {
      work.copy_earlier_atoms(hold(host_atoms_, work.earlier_atoms));
      copy_async(batch_.atoms + room, host_atoms_.data(), work.earlier_atoms, stream_.get());
    }
    const std::size_t members = batch_.members();
    batch_.loads = hold(loads_, (room + work.earlier_atoms) * members);
    batch_.member_rows = hold(member_rows_, work.rows.size() * members);
    if (work.earlier_atoms * members > 0) {
      work.copy_earlier_loads(hold(host_loads_, work.earlier_atoms * members));
      copy_async(batch_.loads + room * members, host_loads_.data(), work.earlier_atoms * members, stream_.get());
    }
    const std::size_t slots = std::max(work.first_pass, work.views.size() - work.first_pass);
    batch_.lay_out_slots(hold(slots_, batch_.lay_out_slots(nullptr, slots)), slots);
    hold(active_, slots);
    if (view_search_ == nullptr) hold(scratch_, window_search_.scratch_bytes(slots * batch_.shape.strips));
  }

  void open(std::size_t first, std::size_t count) override {
    batch_.first_view = int(first);
    count_ = int(count);
    queue(ViewStep::open);
  }

  void advance() override { queue(ViewStep::advance); }
  void close() override { queue(ViewStep::close); }

  void search() override {
    const DeviceScope scope(device_);
    if (view_search_ != nullptr) return view_search_->queue(batch_, count_, stream_.get());
    window_search_.queue(batch_.shown, count_ * batch_.shape.strips, scratch_.data(), stream_.get());
  }

  [[nodiscard]] bool any_active() override {
    const DeviceScope scope(device_);
    copy_async(active_.data(), batch_.active, count_, stream_.get());
    sleep_until_done(stream_.get());
    return std::count(active_.data(), active_.data() + count_, 1) > 0;
  }

  void read(std::span<Fitted> fits, Timing& /*timing*/) override {
    const DeviceScope scope(device_);
    const auto fetch = [this]<class Value>(Value* on_device, std::size_t count) {
      auto* staged =
          reinterpret_cast<Value*>(staged_.data() + (reinterpret_cast<std::byte*>(on_device) - inputs_.data()));
      copy_async(staged, on_device, count, stream_.get());
      return std::span(staged, count);
    };
    const std::span<const Row> rows = fetch(batch_.rows, work_->rows.size());
    const std::span<const AtomList> lists = fetch(batch_.lists + work_->first_pass, fits.size());
    sleep_until_done(stream_.get());

    // Most of the room for atoms is empty, and stays behind.
    std::size_t most = 1;
    for (const AtomList& list : lists) most = std::max<std::size_t>(most, list.count);
    const auto fetch_listed = [&]<class Value>(PinnedArray<Value>& to, const Value* from, std::size_t each) {
      const std::size_t size = each * sizeof(Value);
      ACT_CUDA_CHECK(cudaMemcpy2DAsync(hold(to, most * lists.size() * each), most * size, from + lists[0].at * each,
                                       batch_.shape.capacity * size, most * size, lists.size(), cudaMemcpyDeviceToHost,
                                       stream_.get()));
    };
    fetch_listed(host_atoms_, batch_.atoms, 1);
    const std::size_t members = batch_.members();
    if (members > 0) {
      fetch_listed(host_loads_, batch_.loads, members);
      copy_async(hold(host_member_rows_, rows.size() * members), batch_.member_rows, rows.size() * members,
                 stream_.get());
    }
    sleep_until_done(stream_.get());
    for (std::size_t task = 0; task < fits.size(); ++task) {
      work_->deliver<Real>(task, {host_atoms_.data() + task * most, std::size_t(lists[task].count)},
                           host_loads_.data() + task * most * members, rows.data(), host_member_rows_.data(),
                           fits[task]);
    }
  }

 private:
  void queue(ViewStep step) {
    const DeviceScope scope(device_);
    queue_views(step, batch_, count_, stream_.get());
  }

  int device_;
  const DeviceSearch<Real>& window_search_;
  const DeviceViewSearch<Real>* view_search_ = nullptr;
  ViewBatch<Real> batch_;
  std::size_t capacity_;
  CudaStream stream_;
  const ViewWork* work_ = nullptr;
  int count_ = 0;

  PinnedArray<std::byte> staged_;
  PinnedArray<Placed<Real>> host_atoms_;
  PinnedArray<Load<Real>> host_loads_;
  PinnedArray<MemberRow> host_member_rows_;
  PinnedArray<int> active_;
  DeviceArray<std::byte> inputs_;
  DeviceArray<Placed<Real>> atoms_;
  DeviceArray<Load<Real>> loads_;
  DeviceArray<MemberRow> member_rows_;
  DeviceArray<std::byte> slots_;
  DeviceArray<std::byte> scratch_;
};

}  // namespace

template <class Real>
std::unique_ptr<ViewBackend> make_device_views(const Problem& problem, int device, DeviceSearch<Real>& search,
                                               std::size_t windows, std::size_t room) {
  return std::make_unique<DeviceViews<Real>>(problem, device, search, windows, room);
}

template std::unique_ptr<ViewBackend> make_device_views(const Problem&, int, DeviceSearch<float>&, std::size_t,
                                                        std::size_t);
template std::unique_ptr<ViewBackend> make_device_views(const Problem&, int, DeviceSearch<double>&, std::size_t,
                                                        std::size_t);

}  // namespace act::detail
