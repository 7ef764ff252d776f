// Matching pursuit on a user's atoms. With Refine::joint it is orthogonal: after each new atom, all the coefficients
// are solved again by least squares. The search is in the options' precision and the rest in double.
#include <algorithm>
#include <limits>

#include "backends/cpu/vector_kernels.hpp"
#include "backends/host/host_backend.hpp"
#include "core/describe.hpp"
#include "core/stopwatch.hpp"
#include "core/user_dictionary.hpp"

namespace act::detail {
namespace {

using Scalar = std::complex<double>;

constexpr std::size_t batch_memory_limit = std::size_t{256} << 20;
/// A unit-norm atom with less energy than this outside the span of the others would only cancel them.
constexpr double least_new_energy = 1e-10;

class Pursuit {
 public:
  Pursuit(const Options& options, const UserDictionary& dictionary)
      : options_(options), dictionary_(dictionary), team_{{}, &kernels()} {}

  void load(const WindowInput& input) {
    residual_.resize(stride() * (options_.complex ? 2 : 1));
    state_ = prepare_window(team_, input, planes(residual_, input.length), static_cast<int>(stride()));
    signal_ = residual_;
    chosen_.clear();
    coefficients_.clear();
    factor_.clear();
    projections_.clear();
  }

  [[nodiscard]] bool active() const { return state_.active; }

  template <class Real>
  void append_residual(std::vector<Real>& packed) const {
    for (std::size_t first = 0; first < residual_.size(); first += stride()) {
      packed.insert(packed.end(), &residual_[first], &residual_[first + options_.window]);
    }
  }

  /// Takes the atom and finds the coefficients, unless it is not worth having.
  void refine(std::size_t atom) {
    std::vector<Scalar> row;
    double new_energy = energy_inside(atom);
    if (is_orthogonal()) row = coordinates_of(atom);
    for (const Scalar coordinate : row) new_energy -= std::norm(coordinate);
    const Scalar correlation = correlate(atom, residual_);
    const double gain = new_energy > least_new_energy ? std::norm(correlation) / new_energy : 0;
    if (!(gain > 8 * epsilon<double> * state_.residual_energy)) return stop(StopReason::exhausted);
    if (options_.stop_at_noise && std::norm(correlation) <= best_of_noise() * energy_inside(atom)) {
      return stop(StopReason::noise);
    }

    chosen_.push_back(atom);
    coefficients_.push_back(correlation / new_energy);
    if (!is_orthogonal()) return;
    row.emplace_back(std::sqrt(new_energy));
    factor_.push_back(std::move(row));
    projections_.push_back(correlation / std::sqrt(new_energy));
    coefficients_ = projections_;
    for (std::size_t i = chosen_.size(); i-- > 0;) {
      coefficients_[i] /= factor_[i][i].real();
      for (std::size_t j = 0; j < i; ++j) coefficients_[j] -= factor_[i][j] * coefficients_[i];
    }
  }

  void subtract() {
    if (is_orthogonal()) residual_ = signal_;
    for (std::size_t i = is_orthogonal() ? 0 : chosen_.size() - 1; i < chosen_.size(); ++i) {
      add(chosen_[i], -coefficients_[i], residual_);
    }
    state_.atoms = static_cast<int>(chosen_.size());
    state_.residual_energy = energy_of(team_, planes(residual_, state_.length));
    const double share_left = state_.residual_energy / state_.reference_energy;
    if (options_.snr && share_left <= std::pow(10, -*options_.snr / 10)) return stop(StopReason::snr);
    if (share_left <= (options_.precision == Precision::float32 ? 1e-14 : 1e-26)) return stop(StopReason::exhausted);
    if (state_.atoms == options_.order) stop(StopReason::order);
  }

  void read(Result& result) const {
    constexpr double none = std::numeric_limits<double>::quiet_NaN();
    result.windows.push_back(summarise_window(state_, options_.rate));
    for (std::size_t i = 0; i < chosen_.size(); ++i) {
      Atom& atom = result.atoms.emplace_back();
      atom.time = atom.frequency = atom.width = atom.chirp = none;
      atom.error = {none, none, none, none, none, none};
      atom.index = static_cast<std::int64_t>(chosen_[i]);
      atom.amplitude = std::abs(coefficients_[i]) * state_.scale / dictionary_.norm(chosen_[i]);
      atom.phase = std::atan2(coefficients_[i].imag() + 0.0, coefficients_[i].real());  // adding 0 turns -0 into 0
      atom.energy = std::norm(coefficients_[i] * state_.scale) * energy_inside(chosen_[i]);
      atom.end = state_.length / options_.rate;
      atom.cut = energy_inside(chosen_[i]) < 0.9999;
    }
  }

 private:
  static const HostKernels<double>& kernels() {
    static const HostKernels<double> chosen = vector_kernels<double>();
    return chosen;
  }

  [[nodiscard]] bool is_orthogonal() const { return options_.refine == Refine::joint; }
  [[nodiscard]] std::size_t stride() const { return options_.window + residual_padding; }
  [[nodiscard]] Residual<double> planes(std::vector<double>& samples, int length) const {
    return {samples.data(), options_.complex ? &samples[stride()] : nullptr, length};
  }

  void stop(StopReason reason) {
    state_.stop = reason;
    state_.active = false;
  }

  /// A recording's last window may be short, and then holds only the start of each atom.
  template <class Visit>
  void visit_inside(std::size_t atom, Visit visit) const {
    dictionary_.visit_entries(atom, 0, [&](std::size_t n, Scalar value) {
      if (n < static_cast<std::size_t>(state_.length)) visit(n, value);
    });
  }

  [[nodiscard]] double energy_inside(std::size_t atom) const {
    double energy = 0;
    visit_inside(atom, [&](std::size_t, Scalar value) { energy += std::norm(value); });
    return energy;
  }

  [[nodiscard]] Scalar correlate(std::size_t atom, const std::vector<double>& samples) const {
    Complex<double> total{};
    visit_inside(atom, [&](std::size_t n, Scalar value) {
      const Complex<double> sample{samples[n], options_.complex ? samples[stride() + n] : 0};
      total = total + Complex<double>{value.real(), -value.imag()} * sample;
    });
    return {total.re, total.im};
  }

  void add(std::size_t atom, Scalar coefficient, std::vector<double>& samples) const {
    visit_inside(atom, [&](std::size_t n, Scalar value) {
      samples[n] += coefficient.real() * value.real() - coefficient.imag() * value.imag();
      if (options_.complex)
        samples[stride() + n] += coefficient.real() * value.imag() + coefficient.imag() * value.real();
    });
  }

  /// On the orthonormal basis that the chosen atoms give, taken in order.
  [[nodiscard]] std::vector<Scalar> coordinates_of(std::size_t atom) const {
    std::vector<double> samples(residual_.size());
    add(atom, 1, samples);
    std::vector<Scalar> coordinates;
    for (std::size_t i = 0; i < chosen_.size(); ++i) {
      Scalar value = correlate(chosen_[i], samples);
      for (std::size_t j = 0; j < i; ++j) value -= std::conj(factor_[i][j]) * coordinates[j];
      coordinates.push_back(value / factor_[i][i].real());
    }
    return coordinates;
  }

  /// The energy that the best atom takes from white noise in at most one window of a hundred. The noise's power comes
  /// from the residual's median, which events yet to be fitted hardly move.
  [[nodiscard]] double best_of_noise() const {
    std::vector<double> powers(state_.length);
    for (std::size_t n = 0; n < powers.size(); ++n) {
      powers[n] = square(residual_[n]) + (options_.complex ? square(residual_[stride() + n]) : 0);
    }
    const auto median = powers.begin() + state_.length / 2;
    std::nth_element(powers.begin(), median, powers.end());
    const double tail = std::log(100 * static_cast<double>(dictionary_.size()));
    return options_.complex ? tail * *median / std::log(2) : 2 * tail * *median / 0.4549;
  }

  const Options& options_;
  const UserDictionary& dictionary_;
  HostTeam<double> team_;
  WindowState<double> state_{};
  std::vector<double> signal_;
  std::vector<double> residual_;
  std::vector<std::size_t> chosen_;
  std::vector<Scalar> coefficients_;
  std::vector<std::vector<Scalar>> factor_;  // each chosen atom's coordinates: the Gram matrix's Cholesky factor
  std::vector<Scalar> projections_;          // the signal's coordinates
};

class UserBackend final : public Backend {
 public:
  UserBackend(const Problem& problem, std::unique_ptr<Searcher> searcher)
      : options_(problem.options),
        dictionary_(*as_user_dictionary(*problem.dictionary)),
        searcher_(std::move(searcher)),
        pool_(options_.threads) {
    const std::size_t bytes = 24 * dictionary_.row_length() + 8 * square<std::size_t>(options_.order);
    const std::size_t wanted = options_.batch > 0 ? options_.batch : searcher_->preferred_batch();
    capacity_ = std::max<std::size_t>(std::min(wanted, batch_memory_limit / bytes), 1);
  }

  [[nodiscard]] std::size_t capacity() const override { return capacity_; }

  void load(std::span<const WindowInput> windows, bool /*in_device_memory*/) override {
    count_ = windows.size();
    timing_ = {};
    while (pursuits_.size() < count_) pursuits_.emplace_back(options_, dictionary_);
    pool_.for_each(count_, [&](std::size_t w, int) { pursuits_[w].load(windows[w]); });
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

  void refine() override {
    on_active([this](std::size_t i) { active_[i]->refine(static_cast<std::size_t>(best_[i])); });
  }

  void subtract() override {
    on_active([this](std::size_t i) { active_[i]->subtract(); });
  }

  [[nodiscard]] bool any_active() override {
    return std::any_of(pursuits_.data(), pursuits_.data() + count_, [](const Pursuit& one) { return one.active(); });
  }

  void read(Result& result) override {
    for (std::size_t w = 0; w < count_; ++w) pursuits_[w].read(result);
    result.timing += timing_;
  }

 private:
  template <class Real>
  void search_in(std::vector<Real>& packed) {
    packed.clear();
    for (const Pursuit* pursuit : active_) pursuit->append_residual(packed);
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
  ThreadPool pool_;
  std::size_t capacity_;
  std::size_t count_ = 0;
  std::vector<Pursuit> pursuits_;
  std::vector<Pursuit*> active_;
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
