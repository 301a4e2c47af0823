#include "backends/cpu/lockstep.hpp"

#include <bit>

namespace kernlink::cpu {
namespace {

using __kl_cpu::Touch;

/// Most branches are over within this many rounds, so they are not searched for polling.
constexpr std::int64_t short_branch_rounds = 16;
/// How often lanes may poll, with no new address in use, before they count as waiting for another lane.
/// A loop that only computes with volatile values must not reach the first of these.
constexpr std::int64_t patience = 1 << 20, patience_at_known_poll = 32;
constexpr std::size_t most_remembered_addresses = 1 << 16;

bool may_poll(Touch how) {
  return how == Touch::volatile_read || how == Touch::atomic_read || how == Touch::update ||
         how == Touch::exchange;
}

}  // namespace

void Progress::pass(std::uint64_t point) {
  while (!visits_.empty() && visits_.back().point < point) visits_.pop_back();
  if (!visits_.empty() && visits_.back().point == point) {
    ++visits_.back().count;
  } else {
    visits_.push_back({point, 1});
  }
}

void KnownPolls::add(const void* code) {
  const std::scoped_lock lock(mutex_);
  codes_.insert(code);
}

bool KnownPolls::contains(const void* code) const {
  const std::scoped_lock lock(mutex_);
  return codes_.contains(code);
}

void Lockstep::Warp::forget_rounds() {
  uneven_rounds = idle_polls = 0;
  if (!addresses.empty()) addresses = std::unordered_set<const void*>();
}

Lockstep::Lockstep(std::size_t threads, KnownPolls& known_polls)
    : lanes_(threads), warps_((threads + warp_size - 1) / warp_size), known_polls_(known_polls) {}

void Lockstep::begin_block() {
  for (Lane& lane : lanes_) lane.progress.clear();
  for (Warp& warp : warps_) warp.forget_rounds();
}

void Lockstep::announce(std::size_t thread, const __kl_cpu::Access& access) {
  lanes_[thread].access = access;
  const bool sleeps = access.address == nullptr;
  if (sleeps) warps_[thread / warp_size].set_aside |= 1U << thread % warp_size;
}

unsigned Lockstep::choose(std::size_t index, unsigned waiting) {
  Warp& warp = warps_[index];
  unsigned group = 0;
  while (true) {
    // When every lane polls, they take turns.
    if (warp.set_aside == waiting) warp.set_aside &= warp.chosen_last;
    if (warp.set_aside == waiting) warp.set_aside = 0;
    group = least_advanced(index, waiting & ~warp.set_aside);
    if (group == waiting) warp.forget_rounds();
    if (group == waiting || !is_stuck(index, group)) break;
    warp.set_aside |= group;
    warp.forget_rounds();
  }
  if (warp.set_aside != 0) wake_pollers(index, group);
  for (unsigned rest = group; rest != 0; rest &= rest - 1) first_of(index, rest).access = {};
  warp.chosen_last = group;
  return group;
}

Lockstep::Lane& Lockstep::first_of(std::size_t warp, unsigned lanes) {
  return lanes_[warp * warp_size + std::countr_zero(lanes)];
}

unsigned Lockstep::least_advanced(std::size_t warp, unsigned lanes) {
  const Progress* least = &first_of(warp, lanes).progress;
  unsigned group = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const Progress& progress = first_of(warp, lanes).progress;
    const std::strong_ordering order = progress <=> *least;
    if (std::is_lt(order)) {
      least = &progress;
      group = 0;
    }
    if (std::is_lteq(order)) group |= 1U << std::countr_zero(lanes);
  }
  return group;
}

/// Counts a round in which `group` would go ahead of other lanes, and says whether it has only been polling.
bool Lockstep::is_stuck(std::size_t index, unsigned group) {
  Warp& warp = warps_[index];
  const __kl_cpu::Access& access = first_of(index, group).access;
  const bool polls = may_poll(access.how);
  if (++warp.uneven_rounds < short_branch_rounds || (!polls && warp.idle_polls == 0)) return false;

  if (warp.addresses.size() == most_remembered_addresses) warp.addresses.clear();
  if (warp.addresses.insert(access.address).second) warp.idle_polls = 0;
  if (!polls) return false;
  warp.idle_polls += std::popcount(group);
  if (warp.idle_polls >= patience) return true;
  return warp.idle_polls >= patience_at_known_poll && known_polls_.contains(access.code);
}

void Lockstep::wake_pollers(std::size_t index, unsigned writers) {
  Warp& warp = warps_[index];
  for (; writers != 0; writers &= writers - 1) {
    const __kl_cpu::Access& write = first_of(index, writers).access;
    if (!is_write(write.how)) continue;
    for (unsigned pollers = warp.set_aside; pollers != 0; pollers &= pollers - 1) {
      const __kl_cpu::Access& poll = first_of(index, pollers).access;
      if (poll.address != write.address) continue;
      known_polls_.add(poll.code);
      warp.set_aside &= ~(1U << std::countr_zero(pollers));
    }
  }
}

}  // namespace kernlink::cpu
