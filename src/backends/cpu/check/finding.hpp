#pragma once

#include "backends/cpu/check/checked_image.hpp"

namespace kernlink::cpu {

/// A fault, as little as is needed to describe it once the kernel has stopped.
struct Finding {
  enum class Kind {
    outside,
    /// An index past the declared size of an array.
    subscript,
    /// An access through a pointer that has left a local variable.
    local,
    misaligned,
    read_only,
    race,
    unwritten,
    /// `other` waits at another barrier.
    two_barriers,
    /// `other` goes past the barrier without waiting.
    skipped_barrier,
    deadlock,
    /// A value that was shuffled from the lane `offset`, which takes no part.
    stray
  };

  Kind kind;
  Stamp access;
  bool writes = false;
  /// Null for an address that is near nothing known.
  const Region* region = nullptr;
  /// From the region's start; or the subscript; or the address, where there is no region.
  std::int64_t offset = 0;
  std::int64_t size = 1;
  Stamp other = {};
  bool other_writes = false;
  const __kl_cpu::Operation* subscript = nullptr;
  /// Whether `access` is a volatile one to shared memory.
  bool is_volatile = false;
  /// The lines to name, where they are not those of the two instructions.
  const SourceMap::Line *line = nullptr, *other_line = nullptr;
};

CheckError error_for(const Finding& finding, const std::string& kernel, const Geometry& geometry,
                     const Ordering& ordering, const SourceMap& source);

}  // namespace kernlink::cpu
