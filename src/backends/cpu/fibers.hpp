#pragma once

#include <boost/context/detail/fcontext.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "backends/cpu/language/interface.cuh"
#include "backends/cpu/lockstep.hpp"

namespace kernlink::cpu {

using __kl_cpu::Entry;
using __kl_cpu::Failure;
using __kl_cpu::Handover;
using __kl_cpu::Launch;
using __kl_cpu::Meeting;
using __kl_cpu::Reply;
using __kl_cpu::Triple;

inline std::int64_t volume(const Triple& extents) { return std::int64_t{extents.x} * extents.y * extents.z; }

/// Why a kernel stopped. The message does not name it.
class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Deadlock : public Fault {
 public:
  using Fault::Fault;
};

/// Stacks with guard pages, kept from one launch to the next.
class Stacks {
 public:
  /// Each stack takes two of the 65,530 mappings that Linux allows a process by default.
  static constexpr std::size_t limit = 16384;

  Stacks() = default;
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;
  ~Stacks();

  /// The lowest addresses of `count` stacks. Throws DeviceError if they cannot be mapped.
  std::span<std::byte* const> take(std::size_t count);

 private:
  std::vector<std::byte*> stacks_;
};

/// Runs blocks on the calling thread, with a fiber for each of their threads.
class BlockScheduler {
 public:
  /// `stacks` has one stack for each thread of a block. `known_polls` is null unless the kernel was compiled
  /// for lockstep.
  BlockScheduler(const Entry& entry, const Launch& launch, std::span<std::byte* const> stacks,
                 KnownPolls* known_polls);

  /// Throws Fault.
  void run(const Triple& block);
  /// `Launch::wait`.
  static Handover wait(void* scheduler, Meeting meeting, unsigned key, unsigned long long value,
                       const Reply** reply);
  /// `Launch::fault`. The Fault is thrown by `run`, or by this where there is no scheduler.
  static void fault(void* scheduler, const Failure& failure);
  /// The same for the kernel that the calling thread is running.
  static void stop(std::string&& message);
  /// The `Hooks` of a kernel in lockstep.
  static void enter_basic_block(const void* code, const void* frame);
  static bool must_wait(const __kl_cpu::Access& access, const void* frame);

 private:
  // Boost's `fiber` class unwinds a suspended fiber to destroy it. These are simply abandoned after a fault.
  using Context = boost::context::detail::fcontext_t;
  using Transfer = boost::context::detail::transfer_t;

  struct Fiber {
    /// First, so that a handover's slot is also the fiber.
    Context context;
    BlockScheduler* scheduler;
    Triple thread;
    Reply reply;
  };

  /// A lane that is live is running, or in exactly one of the other masks.
  struct Warp {
    unsigned live;
    unsigned ready;
    unsigned at_barrier;
    unsigned at_mask;
    unsigned at_place;
    std::array<unsigned, warp_size> keys;
    std::array<unsigned long long, warp_size> brought;
    /// A copy, since one lane may bring its next value before another has read this one.
    std::array<unsigned long long, warp_size> shown;
  };

  static void start(Transfer from);
  std::size_t stack_top(std::size_t thread) const;
  void pass(Progress::Event event, const void* code, const void* frame);
  Handover switch_to_next();
  bool choose_next();
  bool conclude_meetings(std::size_t warp);
  void release(std::size_t warp, unsigned lanes);
  bool open_barrier();

  const Entry& entry_;
  const Launch& launch_;
  std::span<std::byte* const> stacks_;
  /// One for each thread, and a last one for the caller of `run`.
  std::vector<Fiber> fibers_;
  std::vector<Warp> warps_;
  std::optional<Lockstep> lockstep_;
  Triple block_{};
  std::size_t current_ = 0;

  std::size_t warp_ = 0;
  int rounds_ = 0;
  unsigned votes_ = 0;
  Reply barrier_reply_{};
  /// The message of the Fault that has stopped the block.
  std::optional<std::string> failure_;
};

}  // namespace kernlink::cpu
