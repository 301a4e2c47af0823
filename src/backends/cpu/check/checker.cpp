#include "backends/cpu/check/checker.hpp"

#include <cstdlib>
#include <cstring>
#include <limits>
#include <ranges>

#include "backends/cpu/check/access_profile.hpp"
#include "backends/cpu/check/barriers.hpp"
#include "backends/cpu/fibers.hpp"

namespace kernlink::cpu {
namespace {

using __kl_cpu::Touch;
using Found = Finding::Kind;

/// Half the distance between shared arrays.
constexpr std::int64_t blame_reach = 32 << 10;

class AccessChecker final : public __kl_cpu::Watcher, public Checker {
 public:
  AccessChecker(CheckedImage& image, const Geometry& geometry, ArgumentCopies& copies,
                const Inspection& inspection, Strays& strays)
      : image_(image),
        inspection_(inspection),
        copies_(copies),
        strays_(strays),
        barriers_(image),
        findings_(image.source) {
    for (Region& region : image.watch(this, shortcuts_, geometry.shared_bytes)) add(std::move(region));
    if (inspection.accesses != nullptr && !strays.trial) profile_.emplace(image.source);
    if (!has_accepted_races_ && !profile_) copies.open_windows(*shortcuts_);
    for (const auto& [start, bytes] : inspection.lent) add_nameless(start, bytes, Region::Kind::lent);
    for (const auto& [start, bytes] : image.memory->heap)
      add_nameless(start, bytes, Region::Kind::allocation);
    for (const auto& [start, bytes] : image.memory->variables) {
      if (start - image.base >= image.extent) add_nameless(start, bytes, Region::Kind::lent);
    }
    for (const auto& [start, bytes, unwritten, name, offset, element_bytes] : inspection.globals) {
      Region& region =
          add_nameless(start, bytes, unwritten != nullptr ? Region::Kind::global : Region::Kind::variable);
      region.names = {{name, offset, bytes - offset, element_bytes}};
      if (unwritten != nullptr) region.unwritten = *unwritten;
    }
  }

  const Ordering& ordering() const override { return ordering_; }
  Findings& findings() override { return findings_; }
  void note_deadlock() override {
    findings_.add({Found::deadlock, *std::ranges::max_element(in_warp_function_, {}, &Stamp::bits)});
  }

  bool left_traces() const override {
    const auto is_written = [](const Cell& cell) { return cell.writer.bits != 0; };
    return left_traces_ || std::ranges::any_of(std::views::values(others_), [&](const Region& region) {
             return (region.kind == Region::Kind::lent || region.kind == Region::Kind::allocation) &&
                    region.cells() != nullptr &&
                    std::ranges::any_of(std::span(region.cells(), region.bytes >> region.shadow.shift),
                                        is_written);
           });
  }
  std::int64_t counted_accesses() const override {
    return std::max<std::int64_t>(most_accesses_on_unset_values - accesses_left_, 0);
  }
  void conclude() override {
    if (profile_) profile_->settle(), *inspection_.accesses = profile_->patterns();
    for (const Inspection::Global& global : inspection_.globals) {
      if (global.unwritten != nullptr) *global.unwritten = others_.at(global.start).still_unwritten();
    }
  }
  std::vector<std::size_t> results() const override {
    std::vector<std::size_t> hashes;
    const auto add = [&](const Region& region) {
      if (region.writable && (region.kind == Region::Kind::argument ||
                              region.kind == Region::Kind::variable || region.kind == Region::Kind::global))
        hashes.push_back(
            std::hash<std::string_view>()({reinterpret_cast<const char*>(region.start), region.bytes}));
    };
    std::ranges::for_each(copies_.regions(), add);
    std::ranges::for_each(std::views::values(others_), add);
    return hashes;
  }

  void read(const void* address, unsigned long size, const void* code) override {
    access<false>(address, size, code, true);
  }
  void write(const void* address, unsigned long size, const void* code) override {
    access<true>(address, size, code, true);
  }

  void touch(Touch how, const void* address, unsigned long size, const void* code) override {
    if (size == 0) return;
    const bool writes = is_write(how);
    const bool is_volatile = how == Touch::volatile_read || how == Touch::volatile_write;
    if (how != Touch::read && how != Touch::write) {
      Finding it{Found::race, stamp_of(code, true), writes};
      Region* region = locate(it, reinterpret_cast<Address>(address), size, !is_volatile);
      if (region == nullptr) return;
      // Lanes that pass values through volatile shared memory count on a lockstep that CUDA does not promise.
      if (!is_volatile || region->kind != Region::Kind::shared)
        return access_atomically(it, *region, how == Touch::update || !writes, writes && !is_volatile);
      volatile_codes_.insert(it.access.code());
    }
    writes ? access<true>(address, size, code, false) : access<false>(address, size, code, false);
  }

  void outside(const __kl_cpu::Operation& subscript, long index, const void* code) override {
    stop({.kind = Found::subscript,
          .access = stamp_of(code),
          .offset = subscript.second->value_of(index),
          .subscript = &subscript});
  }

  void misaligned(const void* address, unsigned long alignment, const void* code) override {
    Finding it{Found::misaligned, stamp_of(code)};
    // A GPU needs no more than 16, and keeps a local array in registers, where it has no region.
    const auto needed = std::min(alignment, 16UL);
    if (reinterpret_cast<Address>(address) % alignment == 0) {
      // The same hook says that a pointer has left its object. Any but a local's is reported by the access.
      if (is_near_locals(reinterpret_cast<Address>(address))) stop_as(Found::local, it);
      return;
    }
    locate(it, reinterpret_cast<Address>(address), 1, false);
    if (it.region == nullptr || reinterpret_cast<Address>(address) % needed == 0) return;
    it.size = static_cast<std::int64_t>(needed);
    stop(it);
  }

  void begin(unsigned thread, void* scheduler, const void* frame) override {
    scheduler_ = scheduler;
    shortcuts_->now = 0;
    frames_[thread] = reinterpret_cast<Address>(frame);
    thread == 0 ? begin_block() : begin_turn(thread);
  }

  void finish() override {
    end_turn();
    barriers_.leave();
    const unsigned thread = ordering_.now().thread();
    left_[thread / warp_size] |= 1U << thread % warp_size;
    shortcuts_->time = ordering_.tick().bits;
  }

  void arrive(Meeting meeting, unsigned key, const void* frame) override {
    end_turn();
    ++strays_.waits;
    if (strays_.trial && strays_.waits > strays_.trial->most_waits) halt();
    const Stamp now = stamp_of(static_cast<const void* const*>(frame)[1]);
    if (meeting == Meeting::place) barriers_.pause_turn(now.thread());
    if (meeting == Meeting::lanes) in_warp_function_[now.thread()] = now;
    if (const auto found =
            meeting == Meeting::block ? barriers_.arrive(now, key, path_from(frame)) : std::nullopt)
      stop(*found);
  }

  void resume(unsigned thread, Meeting meeting, unsigned members) override {
    if (meeting == Meeting::block && barriers_.opens()) {
      ordering_.pass_barrier();
      if (profile_) profile_->settle();
    }
    if (meeting == Meeting::lanes) {
      const unsigned warp = thread / warp_size;
      if ((joined_[warp] >> thread % warp_size & 1) == 0) {
        joined_[warp] |= members;
        ordering_.join_lanes(warp, members, (members | left_[warp]) == ~0U);
      }
      joined_[warp] &= ~(1U << thread % warp_size);
      in_warp_function_[thread] = {};
    }
    begin_turn(thread);
    if (meeting == Meeting::place) barriers_.resume_turn(thread);
  }

  void fence(bool for_device) override { ordering_.fence(for_device); }

  unsigned long long stray(int lane, const void* frame) override {
    const CallPath path = path_from(frame);
    strays_.found.try_emplace(path, Finding{.kind = Found::stray, .access = ordering_.now(), .offset = lane});
    const auto& trial = strays_.trial;
    // A GPU's is zero or some lane's value, which a kernel may multiply by 0.
    return trial && trial->only.value_or(path) == path && trial->bits != Strays::not_a_number ? trial->bits
                                                                                              : 0;
  }

  void write_surface() override { left_traces_ = true; }

  void* allocate(unsigned long bytes) override {
    left_traces_ = true;
    // The room around it keeps an overrun from reaching another.
    auto* const block =
        bytes < 1UL << 40 ? static_cast<std::byte*>(std::malloc(bytes + 2 * margin)) : nullptr;
    if (block == nullptr) return nullptr;
    const auto start = reinterpret_cast<Address>(block + margin);
    image_.memory->heap[start] = bytes;
    add_nameless(start, bytes, Region::Kind::allocation).unwritten = {{0, bytes}};
    return block + margin;
  }

  void release(void* block) override {
    const auto start = reinterpret_cast<Address>(block);
    if (image_.memory->heap.erase(start) == 0) return;
    end_turn();
    const auto region = others_.find(start);
    if (findings_.is_about(region->second)) halt();
    left_traces_ = true;
    others_.erase(region);
    recent_.fill(nullptr);
    std::free(static_cast<std::byte*>(block) - margin);
  }

 private:
  static constexpr std::size_t margin = 256;
  static constexpr std::int64_t most_accesses_after_fault = 1 << 24, most_accesses_on_unset_values = 1 << 30;
  /// A write after another thread's, which does no harm if it leaves the bytes as they were.
  struct Rewrite {
    Finding finding;
    std::array<std::byte, 16> before;
  };

  Region& add(Region region) {
    return others_.insert_or_assign(region.start, std::move(region)).first->second;
  }
  Region& add_nameless(Address start, std::uint64_t bytes, Region::Kind kind) {
    return add(
        {.start = start, .bytes = bytes, .kind = kind, .names = {{"", 0, static_cast<std::int64_t>(bytes)}}});
  }

  CallPath path_from(const void* frame) const { return CallPath::from(frame, frame_, image_.base); }
  Stamp stamp_of(const void* code, bool atomic = false) const {
    return ordering_.now().from(reinterpret_cast<Address>(code) - image_.base, atomic);
  }

  /// For a fault after which the kernel can run on, and show its others.
  [[gnu::cold]] void hold(Finding it) {
    it.is_volatile = volatile_codes_.contains(it.access.code());
    findings_.add(it);
    if (findings_.empty()) return;
    if (findings_.is_full() || strays_.trial) halt();
    count_accesses(most_accesses_after_fault);
  }
  /// A fault may have made a loop endless. From here on every access comes to `locate`, which counts it.
  void count_accesses(std::int64_t most) {
    accesses_left_ = std::min(accesses_left_, most);
    for (auto* limits : {shortcuts_->const_bytes, shortcuts_->shadowed_bytes, shortcuts_->written_bytes})
      std::fill_n(limits, std::size(shortcuts_->starts), 0);
  }
  [[noreturn, gnu::cold]] void stop(const Finding& it) {
    findings_.add(it);
    halt();
  }
  [[noreturn, gnu::cold]] void halt() {
    BlockScheduler::fault(scheduler_, {});
    std::abort();
  }

  [[gnu::noinline]] void begin_block() {
    if (profile_) profile_->settle();
    ordering_.begin_block();
    barriers_.begin_block();
    left_.fill(0);
    begin_turn(0);
  }
  void begin_turn(unsigned thread) {
    ordering_.begin_turn(thread);
    barriers_.begin_turn();
    frame_ = frames_[thread];
  }
  void end_turn() {
    if (!rewrites_.empty()) settle_rewrites();
    if (!peeks_.empty()) settle_peeks();
  }
  [[gnu::cold, gnu::noinline]] void settle_peeks() {
    for (const Finding& peek : peeks_) hold(peek);
    peeks_.clear();
  }
  [[gnu::cold, gnu::noinline]] void settle_rewrites() {
    for (const auto& [it, before] : rewrites_) {
      if (std::memcmp(before.data(), reinterpret_cast<void*>(it.region->start + it.offset), it.size) != 0)
        hold(it);
    }
    rewrites_.clear();
  }

  /// For an address that is in no argument: the region that has it or is near it.
  Region* search(Address address) {
    const auto after = others_.upper_bound(address);
    Region* const below = after == others_.begin() ? nullptr : &std::prev(after)->second;
    const auto past =
        below != nullptr ? static_cast<std::int64_t>(address - below->start - below->bytes) : blame_reach;
    if (past < 0) return recent_[next_recent_++ % recent_.size()] = below;
    const auto before =
        after != others_.end() ? static_cast<std::int64_t>(after->first - address) : blame_reach;
    return std::min(past, before) >= blame_reach ? nullptr : past <= before ? below : &after->second;
  }

  bool is_near_locals(Address address) const {
    return address + blame_reach > reinterpret_cast<Address>(__builtin_frame_address(0)) &&
           address < frame_ + blame_reach;
  }
  /// Whether some bytes of the stack overlap a frame's link to its caller.
  bool holds_a_return(Address address, std::uint64_t size) const {
    for (auto frame = reinterpret_cast<Address>(shortcuts_->frame);
         frame < std::min(address + size, frame_);) {
      if (address < frame + 2 * sizeof(Address)) return true;
      const Address next = *reinterpret_cast<const Address*>(frame);
      if (next <= frame) break;
      frame = next;
    }
    return false;
  }

  /// Completes `it`, and stops the kernel unless the access is allowed. Null where it needs no more checks.
  [[gnu::always_inline]] Region* locate(Finding& it, Address address, std::uint64_t size, bool aligned) {
    if (--accesses_left_ == 0) [[unlikely]]
      halt();
    Region* region = copies_.around(address);
    if (region == nullptr) {
      const auto here = reinterpret_cast<Address>(__builtin_frame_address(0));
      if (address >= here && address < frame_) {
        if (it.writes && holds_a_return(address, size)) stop_as(Found::local, it);
        return nullptr;
      }
      for (Region* each : recent_) {
        if (each != nullptr && address - each->start < each->bytes) region = each;
      }
      if (region == nullptr) region = search(address);
      // Literals and the compiler's tables have no symbols.
      const bool inside = region != nullptr && address - region->start < region->bytes;
      if (!inside && !it.writes && address - image_.base < image_.extent) return nullptr;
    }
    const std::uint64_t offset = address - (region != nullptr ? region->start : 0);
    it.region = region;
    it.offset = static_cast<std::int64_t>(offset);
    it.size = static_cast<std::int64_t>(size);
    if (region == nullptr || offset >= region->bytes || size > region->bytes - offset) {
      overrun(it, address);
      return nullptr;
    }
    if (profile_ && region->kind != Region::Kind::lent) [[unlikely]]
      profile_->note(it.access, *region, it.offset, it.size, it.writes);
    // A struct of 16 bytes may need only 8; `misaligned` knows the type.
    if (aligned && (address & (size - 1) & 7) != 0) stop_as(Found::misaligned, it);
    if (region->writable) return region;
    // A const argument is a copy, but a const variable may lie in memory that cannot be written.
    if (it.writes && region->kind != Region::Kind::argument) stop_as(Found::read_only, it);
    if (it.writes) hold_as(Found::read_only, it);
    if (!it.writes && !region->unwritten.empty() && region->was_unwritten(offset, size))
      hold_as(Found::unwritten, it);
    return nullptr;
  }

  [[gnu::cold, gnu::noinline]] void overrun(Finding it, Address address) {
    it.kind = Found::outside;
    // A read or an atomic operation has no value to go on with.
    if (!it.writes || it.access.atomic()) stop(it);
    const bool has_room =
        it.region != nullptr && it.region->kind == Region::Kind::global && it.size < blame_reach;
    has_room || copies_.tolerate(address, it.size) ? hold(it) : stop(it);
  }
  [[noreturn, gnu::always_inline]] void stop_as(Found kind, Finding it) {
    it.kind = kind;
    stop(it);
  }
  [[gnu::always_inline]] void hold_as(Found kind, Finding it) {
    it.kind = kind;
    hold(it);
  }
  [[gnu::always_inline]] static Finding with_other(Finding it, Stamp other, bool other_writes) {
    it.other = other;
    it.other_writes = other_writes;
    return it;
  }

  /// Older stamps are none, or those of another block's shared memory.
  std::uint64_t floor_of(const Region& region) const {
    return region.kind == Region::Kind::shared ? ordering_.block_start() : 1;
  }
  [[gnu::always_inline]] void require_values(const Finding& it) {
    if (it.region->kind == Region::Kind::shared) return read_unset_shared(it);
    if (!it.region->unwritten.empty() && it.region->was_unwritten(it.offset, it.size))
      hold_as(Found::unwritten, it);
  }

  /// It is a fault only if its value matters, which a trial finds out by putting another there.
  [[gnu::cold, gnu::noinline]] void read_unset_shared(Finding it) {
    it.kind = Found::unwritten;
    const CallPath path{{static_cast<std::uint32_t>(it.access.code())}};
    const auto& trial = strays_.trial;
    if (!trial) strays_.found.try_emplace(path, it);
    count_accesses(trial ? trial->most_accesses : most_accesses_on_unset_values);
    const std::uint64_t bits = trial && trial->only.value_or(path) == path ? trial->bits : 0;
    auto* const place = reinterpret_cast<std::uint8_t*>(it.region->start + it.offset);
    for (std::int64_t at = 0; at < it.size; ++at) place[at] = static_cast<std::uint8_t>(bits >> at % 8 * 8);
  }

  template <bool writes>
  void access(const void* address, std::uint64_t size, const void* code, bool aligned) {
    if (writes && !rewrites_.empty()) settle_rewrites();
    Finding it{Found::race, stamp_of(code), writes};
    Region* const region = locate(it, reinterpret_cast<Address>(address), size, aligned);
    if (region == nullptr) return;
    const std::uint64_t floor = floor_of(*region);
    bool any_written = false;
    for (Cell& cell : region->cells_of(it.offset, size)) {
      const bool written = cell.writer.time() >= floor;
      const bool read_elsewhere = cell.reader.time() >= floor && !ordering_.follows(cell.reader);
      any_written = any_written || written;
      if (written && !ordering_.follows(cell.writer)) [[unlikely]]
        meet_writer(with_other(it, cell.writer, true), &cell - region->cells());
      if (writes && read_elsewhere) hold(with_other(it, cell.reader, false));
      Stamp& kept = writes ? cell.writer : cell.reader;
      if (has_accepted_races_ && kept.time() >= floor && is_accepted(kept) != is_accepted(it.access))
          [[unlikely]] {
        // An access whose races are accepted must not hide one whose races are not.
        if (is_accepted(kept)) kept = it.access;
      } else if (writes || !read_elsewhere) {
        kept = it.access;
      }
    }
    if (!writes && !any_written) require_values(it);
    if (writes) note_write(it.access);
  }

  bool is_accepted(Stamp access) const { return image_.source.accepts_races(access.code()); }

  void note_write(Stamp access) {
    barriers_.note_write(access);
    if (const auto found = barriers_.watches(access) ? barriers_.skipped() : std::nullopt) stop(*found);
  }

  [[gnu::cold]] void meet_writer(Finding it, std::int64_t cell) {
    if (it.writes == it.other.atomic()) return hold(it);
    if (!it.writes) return peeks_.push_back(it);
    it.offset = cell << it.region->shadow.shift;
    it.size = std::int64_t{1} << it.region->shadow.shift;
    std::memcpy(rewrites_.emplace_back(Rewrite{it}).before.data(),
                reinterpret_cast<void*>(it.region->start + it.offset), it.size);
  }

  void access_atomically(const Finding& it, Region& region, bool reads, bool is_update) {
    if (it.writes && !rewrites_.empty()) settle_rewrites();
    // A plain read is how a loop around atomicCAS gets its first guess.
    if (is_update)
      std::erase_if(peeks_,
                    [&](const Finding& peek) { return peek.region == &region && peek.offset == it.offset; });
    const std::uint64_t floor = floor_of(region);
    bool any_written = false;
    for (Cell& cell : region.cells_of(it.offset, it.size)) {
      const bool written = cell.writer.time() >= floor;
      const bool written_elsewhere = written && !ordering_.follows(cell.writer);
      any_written = any_written || written;
      if (written_elsewhere && !cell.writer.atomic()) hold(with_other(it, cell.writer, true));
      if (written && cell.writer.atomic() && (reads || is_update)) ordering_.acquire();
      if (!it.writes) continue;
      const Stamp plain = cell.reader.marked(false);
      if (plain.time() >= floor && !ordering_.follows(plain))
        hold(with_other(it, plain, cell.reader.atomic()));
      if (ordering_.is_this_turns(plain) && !cell.reader.atomic()) cell.reader = {};
      if (written_elsewhere) continue;
      if (written && !cell.writer.atomic()) cell.reader = cell.writer.marked(true);
      cell.writer = it.access;
    }
    if (reads && !any_written) require_values(it);
    if (it.writes) note_write(it.access);
  }

  CheckedImage& image_;
  const Inspection& inspection_;
  const bool has_accepted_races_ = image_.source.accepts_races();
  ArgumentCopies& copies_;
  Strays& strays_;
  std::map<Address, Region> others_;
  std::array<Region*, 4> recent_{};
  std::size_t next_recent_ = 0;

  Ordering ordering_;
  BarrierWatch barriers_;
  __kl_cpu::Shortcuts* shortcuts_ = nullptr;
  void* scheduler_ = nullptr;
  /// Where the running thread's local variables end, and each thread's.
  Address frame_ = ~Address{0};
  std::array<Address, 1024> frames_{};
  std::array<Stamp, 1024> in_warp_function_{};
  /// Each warp's lanes that have returned, and those that have met but not yet gone on.
  std::array<unsigned, 32> left_{}, joined_{};

  std::vector<Rewrite> rewrites_;
  /// Plain reads of what another thread changes atomically.
  std::vector<Finding> peeks_;
  /// The instructions that have made volatile accesses to shared memory.
  std::set<std::uint64_t> volatile_codes_;
  Findings findings_;
  std::optional<AccessProfile> profile_;
  bool left_traces_ = false;
  std::int64_t accesses_left_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace

std::unique_ptr<Checker> make_checker(CheckedImage& image, const Geometry& geometry, ArgumentCopies& copies,
                                      const Inspection& inspection, Strays& strays) {
  return std::make_unique<AccessChecker>(image, geometry, copies, inspection, strays);
}

}  // namespace kernlink::cpu
