#pragma once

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
  void open_windows(__kl_cpu::Shortcuts& shortcuts) const;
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
  int slot_bits_ = __kl_cpu::Shortcuts::window_bit;
};

}  // namespace kernlink::cpu
