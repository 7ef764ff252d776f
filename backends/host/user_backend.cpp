// Any searcher around the pursuit of a user's atoms. Only the search is in the options' precision.
#include <algorithm>

#include "backends/host/host_backend.hpp"
#include "core/pursuit/report.hpp"
#include "core/pursuit/user_pursuit.hpp"
#include "core/stopwatch.hpp"

namespace act::detail {
namespace {

constexpr std::size_t batch_memory_limit = std::size_t{256} << 20;

class UserBackend final : public Backend {
 public:
  UserBackend(const Problem& problem, std::unique_ptr<Searcher> searcher)
      : options_(problem.options),
        dictionary_(*as_user_dictionary(*problem.dictionary)),
        searcher_(std::move(searcher)),
        pool_(problem.pool) {
    const std::size_t bytes = 24 * dictionary_.row_length() + 8 * square<std::size_t>(options_.order);
    const std::size_t wanted = options_.batch > 0 ? options_.batch : searcher_->preferred_batch();
    capacity_ = std::max<std::size_t>(std::min(wanted, batch_memory_limit / bytes), 1);
  }

  [[nodiscard]] std::size_t capacity() const override { return capacity_; }

  void load(std::span<const WindowInput> windows, bool /*in_device_memory*/) override {
    load_each(windows.size(), [&](UserPursuit& pursuit, std::size_t w) { pursuit.load(windows[w]); });
  }

  void search() override {
    const Stopwatch stopwatch;
    active_.clear();
    for (std::size_t w = 0; w < count_; ++w) {
      if (pursuits_[w].active()) active_.push_back(&pursuits_[w]);
    }
    best_.assign(active_.size(), -1);
    if (!active_.empty()) options_.precision == Precision::float32 ? search_in(singles_) : search_in(doubles_);
    for (const std::int64_t atom : best_) check_search_result(atom, dictionary_);
    timing_.search += stopwatch.seconds();
  }

  void advance() override {
    on_active([this](std::size_t i) {
      active_[i]->refine(static_cast<std::size_t>(best_[i]));
      active_[i]->subtract();
    });
  }

  [[nodiscard]] bool any_active() override {
    return std::any_of(pursuits_.data(), pursuits_.data() + count_,
                       [](const UserPursuit& one) { return one.active(); });
  }

  Report read() override {
    Result fits;
    for (std::size_t w = 0; w < count_; ++w) pursuits_[w].read(fits);
    fits.timing = timing_;
    return [whole = std::move(fits)](Result& result) { append(result, whole); };
  }

  std::unique_ptr<ViewBackend> make_view_backend() override { return std::make_unique<Views>(*this); }

 private:
  /// With these atoms a view is one window, and there is one pass.
  class Views final : public ViewBackend {
   public:
    explicit Views(UserBackend& windows) : windows_(windows) {}

    [[nodiscard]] std::size_t capacity() const override { return std::max<std::size_t>(windows_.capacity_, 2); }

    void load(const ViewWork& work) override {
      work_ = &work;
      windows_.options_.precision == Precision::float32 ? load_in<float>() : load_in<double>();
    }

    void open(std::size_t /*first*/, std::size_t /*count*/) override { windows_.active_.clear(); }
    void search() override { windows_.search(); }
    [[nodiscard]] bool any_active() override { return windows_.any_active(); }
    void advance() override { windows_.advance(); }
    void close() override {}

    void read(std::span<Fitted> fits, Timing& timing) override {
      for (std::size_t w = 0; w < fits.size(); ++w) windows_.pursuits_[w].read(work_->views[w], fits[w]);
      timing += windows_.timing_;
    }

   private:
    template <class Real>
    void load_in() {
      std::vector<Real> samples(work_->sample_count<Real>());
      std::vector<Placed<double>> atoms(work_->earlier_atoms);
      work_->copy_samples(samples.data());
      work_->copy_earlier_atoms(atoms.data());
      windows_.load_each(work_->views.size(), [&](UserPursuit& pursuit, std::size_t w) {
        const View& view = work_->views[w];
        std::span<const Placed<double>> earlier;
        if (const int source = view.sources[0]; source >= 0) {
          const std::size_t first = work_->lists[source].at - work_->lists[work_->views.size()].at;
          earlier = std::span(atoms).subspan(first, work_->lists[source].count);
        }
        pursuit.load(view, &samples[view.tiles[0].at], earlier, work_->rows[view.row_at]);
      });
    }

    UserBackend& windows_;
    const ViewWork* work_ = nullptr;
  };

  template <class Load>
  void load_each(std::size_t count, Load load) {
    count_ = count;
    timing_ = {};
    while (pursuits_.size() < count_) pursuits_.emplace_back(options_, dictionary_);
    pool_.for_each(count_, [&](std::size_t w, int) { load(pursuits_[w], w); });
  }

  template <class Real>
  void search_in(std::vector<Real>& packed) {
    packed.clear();
    for (const UserPursuit* pursuit : active_) pursuit->append_residual(packed);
    searcher_->search(std::span<const Real>(packed), best_);
  }

  template <class Step>
  void on_active(Step step) {
    const Stopwatch stopwatch;
    pool_.for_each(active_.size(), [&](std::size_t i, int) {
      if (active_[i]->active()) step(i);
    });
    timing_.refine += stopwatch.seconds();
  }

  const Options& options_;
  const UserDictionary& dictionary_;
  std::unique_ptr<Searcher> searcher_;
  ThreadPool& pool_;
  std::size_t capacity_;
  std::size_t count_ = 0;
  std::vector<UserPursuit> pursuits_;
  std::vector<UserPursuit*> active_;
  std::vector<std::int64_t> best_;
  std::vector<float> singles_;
  std::vector<double> doubles_;
  Timing timing_;
};

}  // namespace

std::unique_ptr<Backend> make_user_backend(const Problem& problem, std::unique_ptr<Searcher> searcher) {
  return std::make_unique<UserBackend>(problem, std::move(searcher));
}

}  // namespace act::detail
