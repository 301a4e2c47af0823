#pragma once

#include <span>
#include <string>
#include <vector>

#include "backends/cpu/check/ordering.hpp"
#include "backends/cpu/language/interface.cuh"
#include "device/backend.hpp"

namespace kernlink::cpu {

/// Address space that reads as zeros, and takes memory only where it is touched.
class Mapping {
 public:
  Mapping() = default;
  /// It is empty if there is no room.
  Mapping(std::size_t bytes, bool usable);
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept;
  ~Mapping();

  Address start() const { return reinterpret_cast<Address>(start_); }
  /// Makes a part usable.
  bool open(Address start, std::size_t bytes) const;

 private:
  void* start_ = nullptr;
  std::size_t bytes_ = 0;
};

/// The last write of a few bytes, and the oldest read of them that the later ones do not follow. A
/// `reader` that is marked atomic is the plain write that atomics have replaced, which later ones must follow
/// too.
struct Cell {
  Stamp writer, reader;
};

/// Memory that a kernel may use, and what has been done to it.
struct Region {
  enum class Kind { argument, shared, variable, allocation, lent, global };
  /// A pointer into it that the kernel has a name for.
  struct Name {
    std::string text;
    std::int64_t offset = 0, bytes = 0, element_bytes = 0;
  };

  Address start;
  std::uint64_t bytes;
  Kind kind;
  bool writable = true;
  /// What had no values when the launch began.
  ByteRanges unwritten = {};
  std::vector<Name> names = {};

  /// Each cell stands for as many bytes as every access so far allows.
  __kl_cpu::Shortcuts::Shadow shadow = {};
  Mapping mapping = {};

  Cell* cells() const { return static_cast<Cell*>(shadow.cells); }
  std::span<Cell> cells_of(std::uint64_t offset, std::uint64_t size) {
    if (cells() == nullptr || ((offset | size) & ((1U << shadow.shift) - 1)) != 0) refine(offset | size);
    return {cells() + (offset >> shadow.shift), size >> shadow.shift};
  }
  bool was_unwritten(std::uint64_t offset, std::uint64_t size) const;
  /// `unwritten`, less what the launch has written.
  ByteRanges still_unwritten() const;
  /// The name whose bytes lie nearest.
  const Name& name_at(std::int64_t offset) const;

 private:
  /// Throws OutOfMemory.
  void refine(std::uint64_t multiple);
};

}  // namespace kernlink::cpu
