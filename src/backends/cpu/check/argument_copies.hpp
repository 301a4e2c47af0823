#pragma once

#include <set>

#include "backends/cpu/check/region.hpp"

namespace kernlink::cpu {

/// A launch's buffers, copied so far apart that an address tells which one it came from, however wrong its
/// index. Buffers that overlap stay together.
class ArgumentCopies {
 public:
  /// Points `arguments` at the copies. Throws OutOfMemory.
  ArgumentCopies(std::span<LaunchArgument> arguments, const Inspection& inspection);

  /// Null for an address that is near none of them.
  Region* around(Address address) {
    const std::uint64_t slot = (address - first_slot_) >> slot_bits_;
    return slot < count_ ? &regions_[slot] : nullptr;
  }
  std::span<const Region> regions() const { return regions_; }
  void open_windows(__kl_cpu::Shortcuts& shortcuts) const;
  /// Makes a write outside a copy harmless, so that the kernel can go on. False if that cannot be done.
  bool tolerate(Address address, std::uint64_t size);
  /// Gives the buffers what the kernel wrote.
  void write_back() const;

 private:
  struct Original {
    Address start;
    /// Where it starts in its block.
    std::int64_t offset;
    ByteRanges* unwritten;
  };

  std::vector<Region> regions_;
  std::vector<Original> originals_;
  Mapping space_;
  Address first_slot_ = 0;
  std::uint64_t count_ = 0;
  /// Those that `tolerate` has opened.
  std::set<Address> pages_;
  int slot_bits_ = __kl_cpu::Shortcuts::window_bit;
};

}  // namespace kernlink::cpu
