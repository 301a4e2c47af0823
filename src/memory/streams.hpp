#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <thread>
#include <vector>

#include "memory/block_cache.hpp"

namespace kernlink {

/// The work of one `StreamScope`. A null one stands for the device's own stream.
struct Lane {
  Stream stream;
  std::thread::id thread = {};
  /// Set when the scope ends, after which the application may destroy its stream.
  std::shared_ptr<Event> end = {};
};

/// Keeps the uses of each block in order when they are on different streams. With no scope and no loan, it
/// costs a few comparisons.
class Streams {
 public:
  explicit Streams(Backend& backend) : backend_(backend) {}

  std::shared_ptr<Lane> open(Stream stream);
  void close(const std::shared_ptr<Lane>& lane) noexcept;
  /// The lane of this thread's innermost scope.
  std::shared_ptr<Lane> of_this_thread();
  /// The work that is on `stream` so far.
  std::shared_ptr<Lane> snapshot(Stream stream);
  /// Waits for this thread's stream, and with `all` for the device's own and for the scopes that have ended.
  void wait(bool all);

  // Under the queue lock.
  /// Sends what follows to this thread's stream.
  void enter() {
    if (current_ || scopes_.load(std::memory_order_relaxed) > 0) select();
  }
  /// Makes that stream wait for the block's last use. `lent` says that others may still be using it.
  void claim(Block& block, bool lent = false) {
    if (block.lane != current_ || (block.lent_to != own_stream && !lent)) take_over(block, lent);
  }
  /// Makes `stream` wait for the block's last use, and remembers that others will use the block there.
  void lend(Block& block, Stream stream);

  // With no lock held, since an owner's destructor may run any code.
  /// Keeps `owner` until the work that is queued on its block is done.
  void retire(const Block& block, std::shared_ptr<void> owner) noexcept;
  void release_retired() {
    if (has_retired_.load(std::memory_order_relaxed)) release_finished();
  }

 private:
  struct Retired {
    std::shared_ptr<Event> last_use;
    std::shared_ptr<void> owner;
  };

  void select();
  void take_over(Block& block, bool lent);
  std::shared_ptr<Event> end_of(const std::shared_ptr<Lane>& lane);
  void release_finished();

  Backend& backend_;
  std::shared_ptr<Lane> current_;

  /// Over the rest, and over every lane's `end`.
  Mutex mutex_;
  std::vector<std::shared_ptr<Lane>> open_;
  std::deque<std::shared_ptr<Event>> ended_;
  std::deque<Retired> retired_;
  std::atomic<int> scopes_ = 0;
  std::atomic<bool> has_retired_ = false;
};

}  // namespace kernlink
