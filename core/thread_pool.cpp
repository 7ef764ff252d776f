#include "core/thread_pool.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace act::detail {

class ThreadPool::Crew {
 public:
  /// `busy` stands for a loop: it counts the threads that have joined in and not yet left.
  void post(std::function<void()> work, int* busy) {
    const std::lock_guard lock(mutex_);
    for (; idle_ <= tasks_.size(); ++idle_) threads_.emplace_back(&Crew::serve, this);
    tasks_.push_back({std::move(work), busy});
    wake_.notify_one();
  }

  /// Only threads that joined in are waited for, so a late waker costs nothing.
  void end_loop(const int* busy) {
    std::unique_lock lock(mutex_);
    std::erase_if(tasks_, [&](const Task& task) { return task.busy == busy; });
    left_.wait(lock, [&] { return *busy == 0; });
  }

  ~Crew() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    wake_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  const pid_t process = getpid();

 private:
  struct Task {
    std::function<void()> work;
    int* busy;
  };

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      wake_.wait(lock, [this] { return closing_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      Task task = std::move(tasks_.front());
      tasks_.pop_front();
      --idle_;
      if (task.busy != nullptr) ++*task.busy;
      lock.unlock();
      std::exchange(task.work, {})();
      lock.lock();
      ++idle_;
      if (task.busy != nullptr && --*task.busy == 0) left_.notify_all();
    }
  }

  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable left_;
  std::deque<Task> tasks_;
  std::size_t idle_ = 0;
  bool closing_ = false;
};

ThreadPool::ThreadPool(int threads) : size_(threads) {
  static std::mutex mutex;
  static std::weak_ptr<Crew> shared;
  const std::lock_guard lock(mutex);
  crew_ = shared.lock();
  // A forked process has none of its parent's threads.
  if (!crew_ || crew_->process != getpid()) shared = crew_ = std::make_shared<Crew>();
}

void ThreadPool::spawn(std::function<void()> work) { crew_->post(std::move(work), nullptr); }

void ThreadPool::for_each(std::size_t count, const Body& body) {
  const int workers = static_cast<int>(std::min<std::size_t>(size_, count));
  if (workers <= 1) {
    for (std::size_t item = 0; item < count; ++item) body(item, 0);
    return;
  }
  std::atomic<std::size_t> next = 0;
  std::mutex failing;
  std::size_t failed_item = count;
  std::exception_ptr failure;
  int busy = 0;
  const std::function<void(int)> work = [&](int worker) {
    std::size_t item = 0;
    try {
      for (int other = 1; worker == 0 && other < workers; ++other) crew_->post([&work, other] { work(other); }, &busy);
      for (item = next++; item < count; item = next++) body(item, worker);
    } catch (...) {
      next = count;
      const std::lock_guard lock(failing);
      if (item >= failed_item) return;
      failed_item = item;
      failure = std::current_exception();
    }
  };
  work(0);
  crew_->end_loop(&busy);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace act::detail
