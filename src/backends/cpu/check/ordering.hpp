#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "backends/cpu/language/interface.cuh"

namespace kernlink::cpu {

/// One access: when it was, by which thread of its block, and from which instruction. Zero is none.
struct Stamp {
  static constexpr int code_bits = __kl_cpu::Shortcuts::thread_bit - 1;

  /// From the top: the time, the thread in 10 bits, whether it was atomic, and the offset of its code.
  std::uint64_t bits;

  static Stamp at(std::uint64_t time, unsigned thread) { return {(time << 10 | thread) << (code_bits + 1)}; }
  Stamp from(std::uint64_t code, bool atomic = false) const {
    return {bits | std::uint64_t{atomic} << code_bits | (code >> code_bits == 0 ? code : 0)};
  }
  Stamp marked(bool atomic) const {
    return {(bits & ~(std::uint64_t{1} << code_bits)) | std::uint64_t{atomic} << code_bits};
  }
  std::uint64_t time() const { return bits >> (code_bits + 11); }
  unsigned thread() const { return bits >> (code_bits + 1) & 1023; }
  bool atomic() const { return (bits >> code_bits & 1) != 0; }
  std::uint64_t code() const { return bits & ((1U << code_bits) - 1); }
};

/// Which earlier accesses a GPU would be sure to have finished before the running thread's. Blocks run one
/// after another, and a thread runs until it waits, so one clock that ticks at each turn is enough.
class Ordering {
 public:
  Stamp now() const { return stamp_; }
  std::uint64_t block_start() const { return block_start_; }
  /// The position in the grid of the block that made an access.
  std::int64_t block_of(Stamp access) const {
    return std::ranges::upper_bound(blocks_, access.time(), {}, &Block::start) - blocks_.begin() - 1;
  }

  void begin_block() {
    block_start_ = barrier_ = ++time_;
    blocks_.push_back({time_});
  }
  void begin_turn(unsigned thread) { stamp_ = Stamp::at(turn_ = ++time_, thread_ = thread); }

  /// A time for the threads that take shortcuts until the next turn begins.
  Stamp tick() { return Stamp::at(++time_, 0); }
  /// It may have been made by a shortcut just before.
  bool is_this_turns(Stamp access) const { return access.thread() == thread_ && access.time() + 1 >= turn_; }

  bool follows(Stamp earlier) const {
    const std::uint64_t time = earlier.time();
    return time >= turn_ || (time >= block_start_ && time < barrier_) || follows_otherwise(earlier);
  }

  void pass_barrier() {
    barrier_ = ++time_;
    if (std::ranges::any_of(warp_acquired_, [&](std::uint64_t time) { return time >= block_start_; }))
      acquired_.fill(time_);
  }

  /// `whole` says that no other lane of the warp is left.
  void join_lanes(unsigned warp, unsigned lanes, bool whole) {
    Lanes joined{};
    bool acquired = false;
    each_lane(lanes,
              [&](unsigned lane) { acquired = acquired || acquired_[warp * 32 + lane] >= block_start_; });
    if (acquired) each_lane(lanes, [&](unsigned lane) { acquired_[warp * 32 + lane] = time_; });
    if (whole) {
      warp_joined_[warp] = time_;
      return;
    }
    known_.resize(1024);
    each_lane(lanes, [&](unsigned lane) {
      for (unsigned other = 0; other < 32; ++other)
        joined[other] = std::max(joined[other], known_[warp * 32 + lane][other]);
      joined[lane] = time_;
    });
    each_lane(lanes, [&](unsigned lane) { known_[warp * 32 + lane] = joined; });
  }

  /// A fence publishes what its block has done so far to each thread that then acquires.
  void fence(bool for_device) {
    fenced_ = time_;
    if (for_device) blocks_.back().fenced = time_;
    begin_turn(thread_);
  }
  /// The running thread has read atomically what another wrote so.
  void acquire() { acquired_[thread_] = warp_acquired_[thread_ / 32] = time_; }

 private:
  using Lanes = std::array<std::uint64_t, 32>;
  struct Block {
    std::uint64_t start, fenced = 0;
  };

  template <class Visit>
  static void each_lane(unsigned lanes, const Visit& visit) {
    for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
  }

  bool follows_otherwise(Stamp earlier) const {
    const std::uint64_t time = earlier.time();
    const unsigned thread = earlier.thread();
    const bool acquired = acquired_[thread_] >= block_start_;
    if (time < block_start_)
      return acquired && (earlier.atomic() || time <= blocks_[block_of(earlier)].fenced);
    if (thread == thread_ || (acquired && (earlier.atomic() || time <= fenced_))) return true;
    return thread / 32 == thread_ / 32 &&
           (time <= warp_joined_[thread / 32] || (!known_.empty() && time <= known_[thread_][thread % 32]));
  }

  std::uint64_t time_ = 0, turn_ = 0, block_start_ = 0, barrier_ = 0, fenced_ = 0;
  unsigned thread_ = 0;
  Stamp stamp_{};
  std::vector<Block> blocks_;
  Lanes warp_joined_{}, warp_acquired_{};
  /// When each thread last acquired, and up to when it follows each lane of its warp.
  std::array<std::uint64_t, 1024> acquired_{};
  std::vector<Lanes> known_;
};

}  // namespace kernlink::cpu
