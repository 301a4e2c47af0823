#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <mutex>
#include <set>
#include <unordered_set>
#include <vector>

#include "backends/cpu/language/interface.cuh"

// Keeps the lanes of a warp in step, for kernels that pass values between lanes through `volatile` memory.
//
// Each lane of such a kernel reports the basic blocks that it enters (see `block_order.hpp`), and waits
// before each access to memory. When all of a warp's lanes wait, those that are least far through the program
// make their access. So all lanes read before any writes in `s[t] += s[t + 1]`, and lanes that skip a branch
// or leave a loop wait after it for the others, as on a GPU.
namespace kernlink::cpu {

inline constexpr unsigned warp_size = 32;

/// How far a lane has come. Lanes at one instruction, in the same round of every loop around it, compare
/// equal, whichever branches they took on the way.
class Progress {
 public:
  enum class Event { access, basic_block };

  /// A number that orders events. Those of a function that is being called come before all of its caller's;
  /// `height` is how far the function's frame lies above the end of the stack. Within a function they go by
  /// their address, and accesses before basic blocks, so that an access does not displace the block it is in.
  static std::uint64_t point(std::uint64_t height, Event event, std::uint32_t code_offset) {
    return height << 33 | static_cast<std::uint64_t>(event) << 32 | code_offset;
  }

  void clear() { visits_.clear(); }
  void pass(std::uint64_t point);

  friend auto operator<=>(const Progress&, const Progress&) = default;

 private:
  struct Visits {
    std::uint64_t point;
    std::uint64_t count;

    friend auto operator<=>(const Visits&, const Visits&) = default;
  };

  /// The points passed since the lane was last at a later one, latest first. Passing the end of a branch
  /// forgets all that was inside it, and the count at the last point of a loop is that of its rounds.
  std::vector<Visits> visits_;
};

/// The instructions at which a kernel's lanes have been seen to wait for other lanes of their own warp. It
/// takes long to be sure of that, so every worker and launch shares them.
class KnownPolls {
 public:
  void add(const void* code);
  bool contains(const void* code) const;

 private:
  mutable std::mutex mutex_;
  std::set<const void*> codes_;
};

/// Chooses which lanes of a block's warps go on.
class Lockstep {
 public:
  Lockstep(std::size_t threads, KnownPolls& known_polls);

  void begin_block();
  void pass(std::size_t thread, std::uint64_t point) { lanes_[thread].progress.pass(point); }
  /// `thread` is about to wait before this access.
  void announce(std::size_t thread, const __kl_cpu::Access& access);
  /// Which of the `waiting` lanes, of which there is at least one, go next.
  unsigned choose(std::size_t warp, unsigned waiting);

 private:
  struct Lane {
    Progress progress;
    /// The one that it waits before. Its address is null where it waits for another reason.
    __kl_cpu::Access access{};
  };

  /// Lanes that poll in a loop would always be the least far on, and so would never let the lane that they
  /// wait for run. They are set aside until another lane writes what they poll, or no other can go on.
  struct Warp {
    unsigned set_aside = 0;
    unsigned chosen_last = 0;
    /// How many times in a row some waiting lanes have been passed over.
    std::int64_t uneven_rounds = 0;
    /// The addresses used in those rounds, and the number of polls since the last one that was new.
    std::unordered_set<const void*> addresses;
    std::int64_t idle_polls = 0;

    void forget_rounds();
  };

  Lane& first_of(std::size_t warp, unsigned lanes);
  unsigned least_advanced(std::size_t warp, unsigned lanes);
  bool is_stuck(std::size_t warp, unsigned group);
  void wake_pollers(std::size_t warp, unsigned writers);

  std::vector<Lane> lanes_;
  std::vector<Warp> warps_;
  KnownPolls& known_polls_;
};

}  // namespace kernlink::cpu
