#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "memory/block_cache.hpp"

namespace kernlink {

/// Keeps the uses of each block in order when they are on different streams. With no scope and no loan, it
/// costs a few comparisons.
class Streams {
 public:
  explicit Streams(Backend& backend) : backend_(backend) {}

  /// A lane on a stream of the device's making, for a `Queue`. One that is given back is used again.
  std::shared_ptr<Lane> take_lane();
  void give_lane(std::shared_ptr<Lane> lane) noexcept;
  /// Begins and ends a scope of this thread's. An application may then destroy its stream.
  void open(std::shared_ptr<Lane> lane);
  void close(const std::shared_ptr<Lane>& lane, bool ends_lane = true) noexcept;
  /// While it lives, this thread's work goes to a lane of another scope, or with null to the device's own
  /// stream.
  class Visit {
   public:
    Visit(Streams& streams, std::shared_ptr<Lane> lane) : streams_(streams), lane_(std::move(lane)) {
      streams.open(lane_);
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { streams_.close(lane_, false); }

   private:
    Streams& streams_;
    const std::shared_ptr<Lane> lane_;
  };
  /// The lane of this thread's innermost scope, or of the innermost on one of the `applications` streams.
  std::shared_ptr<Lane> of_this_thread(bool applications = false);
  /// The work that is on `stream` so far.
  std::shared_ptr<Lane> snapshot(Stream stream);
  /// Waits for this thread's stream, and with `all` for those of the device and for the scopes that have
  /// ended.
  void wait(bool all);

  // Under the queue lock.
  /// Sends what follows to this thread's stream.
  void enter() {
    if (current_ || scopes_.load(std::memory_order_relaxed) > 0) select();
  }
  /// Whether that would change nothing.
  bool is_entered() {
    return scopes_.load(std::memory_order_relaxed) == 0 ? !current_ : current_ == of_this_thread();
  }
  const std::shared_ptr<Lane>& current() const { return current_; }
  /// Makes that stream wait for the block's last use. `lent` says that others may still be using it. Those
  /// that only `read` do not wait for each other.
  void claim(Block& block, bool lent = false, bool read = false) {
    if (block.lane != current_ || !block.readers.empty() || block.fetched ||
        (block.lent_to != own_stream && !lent))
      take_over(block, lent, read);
  }
  /// Has `download` queue its work on a stream beside this thread's, after that one's work so far, and gives
  /// its end.
  std::shared_ptr<Marker> fetch(Block& block, const std::function<void()>& download);
  /// Makes `stream` wait for the block's last use, and remembers that others will use the block there.
  void lend(Block& block, Stream stream);

  // With no lock held, since an owner's destructor may run any code.
  /// Keeps `owner` until the work that is queued on its block is done.
  void retire(const Block& block, std::shared_ptr<void> owner) noexcept;
  void retire(std::shared_ptr<Marker> last_use, std::shared_ptr<void> owner);
  void release_retired() {
    if (has_retired_.load(std::memory_order_relaxed)) release_finished();
  }

 private:
  struct Retired {
    std::shared_ptr<Marker> last_use;
    std::shared_ptr<void> owner;
  };

  void select();
  void take_over(Block& block, bool lent, bool read);
  Stream make_stream();
  std::shared_ptr<Marker> end_of(const std::shared_ptr<Lane>& lane);
  void release_finished();

  Backend& backend_;
  std::shared_ptr<Lane> current_;
  /// For each stream, the one on which its downloads run.
  std::map<Stream, Stream> beside_;

  /// Over the rest, and over every lane's `end`.
  Mutex mutex_;
  std::vector<std::pair<std::thread::id, std::shared_ptr<Lane>>> open_;
  std::vector<Stream> made_;
  std::vector<std::shared_ptr<Lane>> idle_;
  std::deque<std::shared_ptr<Marker>> ended_;
  std::deque<Retired> retired_;
  std::atomic<int> scopes_ = 0;
  std::atomic<bool> has_retired_ = false;
};

/// Waits for it, in a way that can be interrupted. No lock may be held.
void await(Marker& marker, bool spare_core);

}  // namespace kernlink
