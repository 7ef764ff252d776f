#include "backends/host/host_views.hpp"

#include <algorithm>

#include "core/dictionary/chirplet_dictionary.hpp"
#include "core/fit/view_fit.hpp"
#include "core/pursuit/fit_settings.hpp"
#include "core/stopwatch.hpp"

namespace act::detail {
namespace {

/// Memory that is never touched costs nothing, and most of the room for atoms is not.
template <class Value>
class Room {
 public:
  Value* hold(std::size_t count) {
    if (count > size_) values_ = std::make_unique_for_overwrite<Value[]>(size_ = count + count / 8);
    return values_.get();
  }

 private:
  std::unique_ptr<Value[]> values_;
  std::size_t size_ = 0;
};

struct alignas(64) CacheLine {
  std::byte bytes[64];
};

template <class Real>
class HostViews final : public ViewBackend {
 public:
  HostViews(const Problem& problem, HostSearch<Real>& search, const HostKernels<Real>& kernels, std::size_t windows,
            bool is_asked)
      : pool_(problem.pool),
        window_search_(search),
        view_search_(search.of_views(problem)),
        kernels_(kernels),
        windows_(windows),
        batch_(view_settings<Real>(problem.options, problem.tiling.views)) {
    batch_.layout = batch_.shown.layout = static_cast<const ChirpletDictionary&>(*problem.dictionary).layout();
    if (view_search_) batch_.search_by(view_search_->dictionary().tables());
    const std::size_t wanted = is_asked || !view_search_
                                   ? windows / batch_.shape.strips
                                   : std::max<std::size_t>(windows * problem.options.window /
                                                               problem.tiling.view_length() / problem.options.group,
                                                           pool_.size() * tuning::views_a_thread);
    const std::size_t fits = std::max<std::size_t>(host_batch_bytes / batch_.bytes_per_view(), pool_.size());
    capacity_ = std::max<std::size_t>(std::min(wanted, fits), 2);
  }

  [[nodiscard]] std::size_t capacity() const override { return capacity_; }

  void load(const ViewWork& work) override {
    work_ = &work;
    rows_ = work.rows;
    lists_ = work.lists;
    batch_.views = work.views.data();
    batch_.noise = work.noise.data();
    batch_.rows = rows_.data();
    batch_.lists = lists_.data();
    batch_.samples = samples_.hold(work.sample_count<Real>());
    work.copy_samples(batch_.samples);
    const std::size_t room = work.views.size() * batch_.shape.capacity;
    batch_.atoms = atoms_.hold(room + work.earlier_atoms);
    work.copy_earlier_atoms(batch_.atoms + room);
    batch_.loads = loads_.hold((room + work.earlier_atoms) * batch_.members());
    work.copy_earlier_loads(batch_.loads + room * batch_.members());
    batch_.member_rows = member_rows_.hold(rows_.size() * batch_.members());
    const std::size_t slots = std::max(work.first_pass, work.views.size() - work.first_pass);
    batch_.lay_out_slots(slots_.hold(batch_.lay_out_slots(nullptr, slots) / sizeof(CacheLine))->bytes, slots);
  }

  void open(std::size_t first, std::size_t count) override {
    batch_.first_view = static_cast<int>(first);
    count_ = count;
    on_each_view(&Fit::open);
  }

  void advance() override { on_each_view(&Fit::advance); }
  void close() override { on_each_view(&Fit::close); }
  [[nodiscard]] bool any_active() override { return std::count(batch_.active, batch_.active + count_, 1) > 0; }

  void search() override {
    const Stopwatch stopwatch;
    std::vector<Scan<Real>> scans;
    std::vector<int> shown;
    for (int slot = 0; slot < static_cast<int>(count_); ++slot) {
      if (batch_.active[slot] == 0) continue;
      if (view_search_) scans.push_back(batch_.scan(slot));
      for (int number = slot * batch_.shape.strips; !view_search_ && number < (slot + 1) * batch_.shape.strips;
           ++number) {
        if (batch_.shown.states[number].needs_search) shown.push_back(number);
      }
    }
    if (view_search_) view_search_->run(scans, pool_);
    for (std::size_t first = 0; first < shown.size(); first += windows_) {
      window_search_.run(batch_.shown, std::span(shown).subspan(first, std::min(windows_, shown.size() - first)),
                         pool_);
    }
    timing_.search += stopwatch.seconds();
  }

  void read(std::span<Fitted> fits, Timing& timing) override {
    for (std::size_t task = 0; task < fits.size(); ++task) {
      const AtomList list = lists_[work_->first_pass + task];
      work_->deliver<Real>(task, {batch_.atoms + list.at, static_cast<std::size_t>(list.count)},
                           batch_.loads + list.at * batch_.members(), rows_.data(), batch_.member_rows, fits[task]);
    }
    timing += std::exchange(timing_, {});
  }

 private:
  using Fit = ViewFit<Real, HostTeam<Real>>;

  void on_each_view(void (Fit::*step)() const) {
    const Stopwatch stopwatch;
    pool_.for_each(count_, [&](std::size_t slot, int) {
      if (step == &Fit::advance && batch_.active[slot] == 0) return;
      const Fit fit({{}, &kernels_}, batch_, static_cast<int>(slot), step != &Fit::open);
      (fit.*step)();
      fit.store();
    });
    timing_.refine += stopwatch.seconds();
  }

  ThreadPool& pool_;
  HostSearch<Real>& window_search_;
  std::unique_ptr<ViewSearch<Real>> view_search_;
  HostKernels<Real> kernels_;
  std::size_t windows_;
  ViewBatch<Real> batch_;
  std::size_t capacity_;
  const ViewWork* work_ = nullptr;
  std::size_t count_ = 0;
  std::vector<Row> rows_;
  std::vector<AtomList> lists_;
  Room<Real> samples_;
  Room<Placed<Real>> atoms_;
  Room<Load<Real>> loads_;
  Room<MemberRow> member_rows_;
  Room<CacheLine> slots_;
  Timing timing_;
};

}  // namespace

template <class Real>
std::unique_ptr<ViewBackend> make_host_views(const Problem& problem, HostSearch<Real>& search,
                                             const HostKernels<Real>& kernels, std::size_t windows, bool is_asked) {
  return std::make_unique<HostViews<Real>>(problem, search, kernels, windows, is_asked);
}

template std::unique_ptr<ViewBackend> make_host_views(const Problem&, HostSearch<float>&, const HostKernels<float>&,
                                                      std::size_t, bool);
template std::unique_ptr<ViewBackend> make_host_views(const Problem&, HostSearch<double>&, const HostKernels<double>&,
                                                      std::size_t, bool);

}  // namespace act::detail
