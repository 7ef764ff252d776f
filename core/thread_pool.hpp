#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace act::detail {

/// A share of the library's one set of threads, which start when first needed and last as long as any share does.
/// Any thread may use it, those among them.
class ThreadPool {
 public:
  /// Receives the item and the number, below size() and the count, of the thread that runs it in this loop.
  using Body = std::function<void(std::size_t item, int worker)>;

  explicit ThreadPool(int threads);

  [[nodiscard]] int size() const { return size_; }

  /// Runs a loop on size() threads, the caller's among them. Items are handed out in order.
  /// An exception ends the loop. That of the earliest item is thrown again here, whichever thread met its own first.
  void for_each(std::size_t count, const Body& body);
  /// Starts it at once, whatever size() is: for work that mostly waits. It must not throw.
  void spawn(std::function<void()> work);

 private:
  class Crew;

  int size_;
  std::shared_ptr<Crew> crew_;
};

}  // namespace act::detail
