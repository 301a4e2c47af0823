#include "base/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/process.hpp"
#include "base/shape.hpp"

namespace kernlink {
namespace {

struct Job {
  const std::function<void(std::int64_t)>& task;
  const std::int64_t count;
  std::atomic<std::int64_t> next = 0;
  /// Workers that may still touch the job. It changes under the pool's mutex.
  std::atomic<int> helpers = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;

  void work() {
    try {
      for (std::int64_t index = next++; index < count; index = next++) task(index);
    } catch (...) {
      next = count;
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }
};

/// Waking a sleeping thread takes tens of microseconds, so a short wait is spent awake.
template <class Condition>
void spin_until(const Condition& done) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!done() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

class Pool {
 public:
  const unsigned generation = fork_generation();

  void run(Job& job) {
    std::unique_lock lock = locked();
    for (; workers_ < core_count() - 1; ++workers_) std::thread([this] { serve(); }).detach();
    jobs_.push_back(&job);
    lock.unlock();
    ++posts_;
    posted_.notify_all();

    job.work();

    lock = locked();
    std::erase(jobs_, &job);
    lock.unlock();
    spin_until([&] { return job.helpers == 0; });
    lock = locked();
    finished_.wait(lock, [&] { return job.helpers == 0; });
  }

 private:
  /// The mutex is held only for moments, so a thread that finds it taken stays awake.
  std::unique_lock<std::mutex> locked() {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (!lock.try_lock()) spin_until([&] { return lock.try_lock(); });
    if (!lock.owns_lock()) lock.lock();
    return lock;
  }

  /// A worker sleeps only after a while with no new job. One that has come too late for a short job stays
  /// awake, or else the caller would pay to wake it for each of a run of such jobs.
  [[noreturn]] void serve() {
    for (unsigned seen = 0;;) {
      const auto has_news = [&] { return posts_ != seen; };
      spin_until(has_news);
      std::unique_lock lock = locked();
      posted_.wait(lock, [&] { return has_news() || !jobs_.empty(); });
      seen = posts_;
      while (!jobs_.empty()) {
        Job& job = *jobs_.front();
        ++job.helpers;
        lock.unlock();
        job.work();
        lock = locked();
        std::erase(jobs_, &job);
        if (--job.helpers == 0) finished_.notify_all();
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::vector<Job*> jobs_;
  /// How many jobs there have been. It is raised after unlocking, so spinning workers find the mutex free.
  std::atomic<unsigned> posts_ = 0;
  int workers_ = 0;
};

/// Pools are never destroyed. A forked child has none of the threads, so it makes its own.
Pool& pool() {
  static std::atomic<Pool*> current = nullptr;
  Pool* found = current.load();
  if (found != nullptr && found->generation == fork_generation()) return *found;
  auto fresh = std::make_unique<Pool>();
  return current.compare_exchange_strong(found, fresh.get()) ? *fresh.release() : *found;
}

}  // namespace

int core_count() {
  static const int count = [] {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  }();
  return count;
}

void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& task) {
  Job job{.task = task, .count = count};
  if (count > 1 && core_count() > 1) {
    pool().run(job);
  } else {
    job.work();
  }
  if (job.error) std::rethrow_exception(job.error);
}

void parallel_spans(std::int64_t count, std::int64_t grain,
                    const std::function<void(std::int64_t, std::int64_t)>& task) {
  parallel_for(divided_up(count, grain),
               [&](std::int64_t piece) { task(piece * grain, std::min(count, (piece + 1) * grain)); });
}

}  // namespace kernlink
