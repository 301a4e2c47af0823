#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "kernlink/error.hpp"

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

  std::vector<Buffer> buffers;
  /// The address and size of each block that was lent, whose pointer the kernel may be given inside other
  /// data.
  std::vector<std::pair<std::uintptr_t, std::int64_t>> lent = {};
  /// The same kernel unchecked, whose global variables are the ones that count.
  Module* plain = nullptr;
};

}  // namespace kernlink
