#include "backends/cpu/fibers.hpp"

#include <sys/mman.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include <algorithm>
#include <bit>
#include <utility>

#include "backends/cpu/meetings.hpp"
#include "base/descriptor.hpp"

namespace kernlink::cpu {

/// Boost's `jump_fcontext`, declared with our name for its result, since converting that would not be a tail
/// call.
Handover jump(void* to, void* from) asm("jump_fcontext");

namespace {

namespace context = boost::context::detail;

/// CUDA's 512 KiB of local memory a thread, and room for the C library. Only pages that are touched take
/// memory.
constexpr std::size_t stack_bytes = 640 << 10;
/// A whole number of pages, whatever their size.
constexpr std::size_t guard_bytes = 64 << 10;
/// How often a warp's lanes meet before the next warp has a turn. Staying keeps their stacks in the cache;
/// leaving lets a warp poll for what another writes.
constexpr int rounds_per_turn = 64;

/// The scheduler whose block this thread is running, for hooks that a kernel calls with no arguments of ours.
thread_local BlockScheduler* running = nullptr;

/// A call, since GCC makes a tail call of `jump` only where every path ends in one.
[[gnu::noinline]] Handover stay(void** slot) { return {nullptr, slot}; }

void complete(Handover handover) { *handover.slot = handover.context; }

/// A fiber never returns, so AddressSanitizer would go on guarding its frames.
void forget_frames([[maybe_unused]] std::byte* stack) {
#ifdef __SANITIZE_ADDRESS__
  ASAN_UNPOISON_MEMORY_REGION(stack, stack_bytes);
#endif
}

std::string message_of(const Failure& failure) {
  const auto& [assertion, file, line, block, thread] = failure;
  return fmt::format("{}{} in block ({}, {}, {}), thread ({}, {}, {})",
                     assertion == nullptr ? "__trap() was called"
                     : line < 0           ? assertion
                                          : fmt::format("assertion `{}` failed", assertion),
                     file != nullptr ? fmt::format(" at {}:{}", file, std::abs(line)) : "", block.x, block.y,
                     block.z, thread.x, thread.y, thread.z);
}

}  // namespace

Stacks::~Stacks() {
  for (std::byte* stack : stacks_) {
    forget_frames(stack);
    munmap(stack, stack_bytes);
  }
}

std::span<std::byte* const> Stacks::take(std::size_t count) {
  stacks_.reserve(count);
  while (stacks_.size() < count) {
    void* stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) fail_system("map the stacks of a kernel's threads");
    if (mprotect(stack, guard_bytes, PROT_NONE) != 0) {
      const int code = errno;
      munmap(stack, stack_bytes);
      fail_system("guard the stacks of a kernel's threads", code);
    }
    stacks_.push_back(static_cast<std::byte*>(stack));
  }
  return std::span(stacks_).first(count);
}

BlockScheduler::BlockScheduler(const Entry& entry, const Launch& launch, std::span<std::byte* const> stacks,
                               KnownPolls* known_polls)
    : entry_(entry),
      launch_(launch),
      stacks_(stacks),
      fibers_(stacks.size() + 1),
      warps_((stacks.size() + warp_size - 1) / warp_size) {
  if (known_polls != nullptr) lockstep_.emplace(stacks.size(), *known_polls);
  for (Fiber& fiber : fibers_) fiber.scheduler = this;
  Fiber* fiber = fibers_.data();
  for (unsigned z = 0; z < launch.block.z; ++z) {
    for (unsigned y = 0; y < launch.block.y; ++y) {
      for (unsigned x = 0; x < launch.block.x; ++x) fiber++->thread = {x, y, z};
    }
  }
  // A fiber runs its thread of every block, so it is made only once.
  for (std::size_t thread = 0; thread < stacks.size(); ++thread) {
    forget_frames(stacks[thread]);
    const std::size_t top = stack_top(thread);
    fibers_[thread].context = context::make_fcontext(stacks[thread] + top, top - guard_bytes, start);
  }
}

/// Stacks that all began at one offset in a page would compete for the same few sets of the cache.
std::size_t BlockScheduler::stack_top(std::size_t thread) const {
  // Lanes in lockstep compare their depths in the stack, so a frame that aligns itself must pad alike in
  // each.
  const std::size_t step = lockstep_ ? 256 : 64, page = 4096;
  return stack_bytes - thread * 5 * step % page;
}

void BlockScheduler::run(const Triple& block) {
  block_ = block;
  for (std::size_t warp = 0; warp < warps_.size(); ++warp) {
    const std::size_t lanes = std::min<std::size_t>(stacks_.size() - warp * warp_size, warp_size);
    warps_[warp].live = warps_[warp].ready = ~0U >> (warp_size - lanes);
  }
  current_ = stacks_.size();
  warp_ = 0;
  if (lockstep_) lockstep_->begin_block();
  running = this;
  complete(switch_to_next());
  running = nullptr;
  if (failure_) throw Fault(*failure_);
  if (const auto stuck = std::ranges::find_if(warps_, &Warp::at_mask); stuck != warps_.end())
    fail_deadlock(launch_, block_, (stuck - warps_.begin()) * warp_size, stuck->keys, stuck->at_mask,
                  stuck->live);
}

void BlockScheduler::start(Transfer from) {
  Fiber& previous = *static_cast<Fiber*>(from.data);
  previous.context = from.fctx;
  BlockScheduler& self = *previous.scheduler;
  const std::size_t thread = self.current_;
  while (true) {
    self.entry_.run_thread(self.launch_, self.block_, self.fibers_[thread].thread, &self);
    self.warps_[thread / warp_size].live &= ~(1U << thread % warp_size);
    complete(self.switch_to_next());
  }
}

void BlockScheduler::fault(void* scheduler, const Failure& failure) {
  if (scheduler == nullptr) throw Fault(message_of(failure));
  stop(message_of(failure));
}

void BlockScheduler::stop(std::string&& message) {
  if (running == nullptr) throw Fault(message);
  // The fiber is abandoned, so it must be left owning nothing.
  running->failure_ = std::move(message);
  jump(running->fibers_.back().context, &running->fibers_[running->current_]);
}

Handover BlockScheduler::wait(void* scheduler, Meeting meeting, unsigned key, unsigned long long value,
                              const Reply** reply) {
  BlockScheduler& self = *static_cast<BlockScheduler*>(scheduler);
  Warp& warp = self.warps_[self.warp_];
  const unsigned lane = self.current_ % warp_size;
  if (meeting == Meeting::block) {
    warp.at_barrier |= 1U << lane;
    self.votes_ += value;
    *reply = &self.barrier_reply_;
  } else {
    Fiber& fiber = self.fibers_[self.current_];
    (meeting == Meeting::lanes ? warp.at_mask : warp.at_place) |= 1U << lane;
    warp.brought[lane] = value;
    warp.keys[lane] = key;
    *reply = &fiber.reply;
  }
  return self.switch_to_next();
}

void BlockScheduler::enter_basic_block(const void* code, const void* frame) {
  if (running != nullptr) running->pass(Progress::Event::basic_block, code, frame);
}

bool BlockScheduler::must_wait(const __kl_cpu::Access& access, const void* frame) {
  if (running == nullptr) return false;
  BlockScheduler& self = *running;
  self.pass(Progress::Event::access, access.code, frame);
  const auto stack = reinterpret_cast<std::uintptr_t>(self.stacks_[self.current_]);
  const bool is_local = reinterpret_cast<std::uintptr_t>(access.address) - stack < stack_bytes;
  if (is_local) return false;
  self.lockstep_->announce(self.current_, access);
  return true;
}

void BlockScheduler::pass(Progress::Event event, const void* code, const void* frame) {
  const std::byte* const top = stacks_[current_] + stack_top(current_);
  const std::size_t depth = top - static_cast<const std::byte*>(frame);
  // All of a kernel's code lies within 2 GiB of its entry, on either side.
  const std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(entry_.run_thread) - (1U << 31);
  const auto offset = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(code) - origin);
  lockstep_->pass(current_, Progress::point(stack_bytes - depth, event, offset));
}

/// Goes to the caller of `run` when no thread can go on.
[[gnu::always_inline]] inline Handover BlockScheduler::switch_to_next() {
  Fiber& from = fibers_[current_];
  current_ = stacks_.size();
  if (warps_[warp_].ready != 0 || choose_next()) {
    unsigned& ready = warps_[warp_].ready;
    current_ = warp_ * warp_size + std::countr_zero(ready);
    ready &= ready - 1;
  }
  const Fiber& to = fibers_[current_];
  if (&to == &from) return stay(&from.context);
  return jump(to.context, &from);
}

/// Makes `warp_` one that has a lane ready, if there can be one.
bool BlockScheduler::choose_next() {
  if (++rounds_ < rounds_per_turn && conclude_meetings(warp_)) return true;
  rounds_ = 0;
  do {
    for (std::size_t step = 0; step < warps_.size(); ++step) {
      if (++warp_ == warps_.size()) warp_ = 0;
      if (warps_[warp_].ready != 0 || conclude_meetings(warp_)) return true;
    }
    warp_ = warps_.size() - 1;
  } while (open_barrier());
  return false;
}

/// Called only when no lane of the warp is ready, so every lane has read its last reply.
bool BlockScheduler::conclude_meetings(std::size_t index) {
  Warp& warp = warps_[index];
  if ((warp.at_mask | warp.at_place) == 0) return false;
  release_complete(warp.keys, warp.at_mask, warp.live, [&](unsigned lanes) { release(index, lanes); });
  if (warp.ready == 0 && warp.at_place != 0)
    release(index, lockstep_ ? lockstep_->choose(index, warp.at_place)
                             : at_earliest_place(warp.keys, warp.at_place));
  warp.shown = warp.brought;
  return warp.ready != 0;
}

void BlockScheduler::release(std::size_t index, unsigned lanes) {
  Warp& warp = warps_[index];
  for (unsigned rest = lanes; rest != 0; rest &= rest - 1) {
    fibers_[index * warp_size + std::countr_zero(rest)].reply = {lanes, 0, warp.shown.data()};
  }
  warp.at_mask &= ~lanes;
  warp.at_place &= ~lanes;
  warp.ready |= lanes;
}

bool BlockScheduler::open_barrier() {
  if (std::ranges::any_of(warps_, [](const Warp& warp) { return warp.at_barrier != warp.live; }))
    return false;
  barrier_reply_ = {.votes = std::exchange(votes_, 0)};
  for (Warp& warp : warps_) {
    barrier_reply_.members += std::popcount(warp.live);
    warp.ready = std::exchange(warp.at_barrier, 0);
  }
  return barrier_reply_.members != 0;
}

}  // namespace kernlink::cpu
