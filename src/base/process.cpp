#include "base/process.hpp"

#include <pthread.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "base/error.hpp"

namespace kernlink {
namespace {

std::atomic<unsigned> generation = 0;
std::atomic<bool> exiting = false;

[[maybe_unused]] const int watching_forks = pthread_atfork(nullptr, nullptr, [] { ++generation; });

}  // namespace

unsigned fork_generation() { return generation.load(std::memory_order_relaxed); }

bool process_exiting() { return exiting.load(std::memory_order_relaxed); }

void watch_for_exit() {
  std::atexit([] { exiting = true; });
}

void Mutex::wait() {
  // A holder that is alive stamps the mutex within moments of taking it.
  for (int attempt = 0; holder_generation_.load(std::memory_order_relaxed) != fork_generation(); ++attempt) {
    if (mutex_.try_lock()) return;
    if (attempt == 1000) {
      fail<DeviceError>(
          "this process was made by fork while another thread was inside Kernlink; fork before the first "
          "use, "
          "or start a new program");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  mutex_.lock();
}

}  // namespace kernlink
