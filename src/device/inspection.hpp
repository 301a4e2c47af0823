#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "kernlink/kernel.hpp"

// What a checked launch is told of its memory.
namespace kernlink {

class Module;

/// Ranges of a block's bytes, each from its first to past its last. They are in order, and do not touch.
using ByteRanges = std::vector<std::pair<std::int64_t, std::int64_t>>;

struct Inspection {
  struct Buffer {
    /// Which argument it is, and what reports call it.
    std::size_t argument;
    std::string name;
    /// Zero where an index is to count in the size of the access.
    std::int64_t element_bytes;
    std::int64_t bytes;
    bool writable;
    /// What nothing has written of its block. The launch takes out what it writes.
    ByteRanges* unwritten;
  };

  /// An allocation or a variable of a whole program. Any pointer may lead to it, so it is checked in place.
  struct Global {
    std::uintptr_t start;
    std::int64_t bytes;
    /// As for a `Buffer`. It is null for a variable, which also has no room around it for a stray write.
    ByteRanges* unwritten;
    /// What reports call it, if anything, where in it that name points, and the size of its elements.
    std::string name = {};
    std::int64_t offset = 0, element_bytes = 0;
  };

  std::vector<Buffer> buffers;
  /// The address and size of each block that was lent, whose pointer the kernel may be given inside other
  /// data.
  std::vector<std::pair<std::uintptr_t, std::int64_t>> lent = {};
  /// The same kernel unchecked, whose global variables are the ones that count.
  Module* plain = nullptr;
  std::vector<Global> globals = {};
  /// Where the launch is to put what its accesses would cost a GPU, if anywhere.
  std::vector<AccessPattern>* accesses = nullptr;
  /// Set by the launch: whether all its threads ran to their ends, with faults or not.
  bool has_finished = false;
};

}  // namespace kernlink
