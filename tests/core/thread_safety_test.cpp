// Each promise of docs/library.md about threads. CI also runs these under ThreadSanitizer.
#include <future>
#include <stdexcept>
#include <thread>

#include "core/thread_pool.hpp"
#include "tests/support/signals.hpp"

namespace act::test {
namespace {

Options threaded_options() {
  Options options;
  options.rate = 64;
  options.window = 64;
  options.order = 3;
  options.backend = "cpu";
  options.threads = 3;
  options.batch = 4;
  return options;
}

std::vector<double> warble(int variant) {
  std::vector<double> samples(700);
  for (std::size_t n = 0; n < samples.size(); ++n) samples[n] = std::sin((0.5 + 0.1 * variant + 3e-4 * n) * n);
  return samples;
}

std::vector<double> numbers_of(const std::vector<Atom>& atoms) {
  std::vector<double> numbers;
  for (const Atom& atom : atoms) {
    numbers.insert(numbers.end(), {atom.time, atom.frequency, atom.width, atom.chirp, atom.amplitude, atom.phase});
  }
  EXPECT_FALSE(numbers.empty());
  return numbers;
}

std::vector<double> on_one_thread(int variant, Options options = threaded_options()) {
  options.threads = 1;
  return numbers_of(transform(warble(variant), options).atoms);
}

void on_three_threads(const std::function<void(int)>& work) {
  std::vector<std::future<void>> threads;
  threads.reserve(3);
  for (int number = 0; number < 3; ++number) threads.push_back(std::async(std::launch::async, work, number));
  for (auto& thread : threads) thread.get();
}

class FirstAtom final : public Searcher {
  void search(std::span<const float>, std::span<std::int64_t> best) override { std::fill(best.begin(), best.end(), 0); }
  void search(std::span<const double>, std::span<std::int64_t> best) override {
    std::fill(best.begin(), best.end(), 0);
  }
};

TEST(ThreadSafety, SeparatePlansRunAtOnce) {
  on_three_threads([](int number) {
    EXPECT_EQ(numbers_of(transform(warble(number), threaded_options()).atoms), on_one_thread(number));
  });
}

TEST(ThreadSafety, PlansShareADictionaryAndSamples) {
  Options options = threaded_options();
  options.overlap = 0.5;
  options.grid = Grid::parse("tc=0:63:8,fc=2:20:2,logdt=-2:-1:0.5,c=-4:4:4");
  const std::vector<double> expected = on_one_thread(0, options);
  options.dictionary = make_dictionary(options);
  options.grid.reset();
  const std::vector<double> samples = warble(0);
  on_three_threads([&](int) {
    std::vector<double> rows(options.dictionary->rows_per_atom() * options.dictionary->row_length());
    options.dictionary->render(5, rows);
    EXPECT_EQ(numbers_of(transform(samples, options).atoms), expected);
  });
}

TEST(ThreadSafety, AStreamMayPassFromThreadToThread) {
  Plan plan(threaded_options());
  Stream stream(plan);
  const std::uint32_t channel = stream.add_channel();
  const std::vector<double> samples = warble(0);
  std::vector<Atom> atoms;
  for (std::size_t first = 0; first < samples.size(); first += 100) {
    const Result part = std::async(std::launch::async, [&] {
                          stream.push(channel, SignalView(samples).part(first, 100));
                          return first + 100 < samples.size() ? stream.flush() : stream.finish();
                        }).get();
    atoms.insert(atoms.end(), part.atoms.begin(), part.atoms.end());
  }
  EXPECT_EQ(numbers_of(atoms), on_one_thread(0));
}

TEST(ThreadSafety, BackEndsAreRegisteredAndListedWhileOthersRun) {
  on_three_threads([](int number) {
    Options options = threaded_options();
    options.backend = "mine" + std::to_string(number);
    register_backend(options.backend, "", [](const auto&, const auto&) { return std::make_unique<FirstAtom>(); });
    const std::vector<BackendStatus> all = backends();
    EXPECT_EQ(std::count_if(all.begin(), all.end(), [&](const auto& one) { return one.name == options.backend; }), 1);
    EXPECT_FALSE(transform(warble(number), options).windows.empty());
  });
}

TEST(ThreadPool, ThrowsWhatTheEarliestItemThrew) {
  std::promise<void> second_fails;
  const std::future<void> second_has_begun = second_fails.get_future();
  const auto body = [&](std::size_t item, int) {
    if (item == 0) {
      second_has_begun.wait();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      throw std::out_of_range("first");
    }
    second_fails.set_value();
    throw std::domain_error("second");
  };
  EXPECT_THROW(detail::ThreadPool(2).for_each(2, body), std::out_of_range);
}

}  // namespace
}  // namespace act::test
