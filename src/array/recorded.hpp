#pragma once

#include "array/callee.hpp"
#include "base/recycling.hpp"
#include "graph/statement.hpp"
#include "memory/storage.hpp"
#include "queue/context.hpp"

namespace kernlink {

/// A statement that has not run yet, with the storage that it uses.
///
/// A definition belongs to the storage that it defines, so one that nothing names any more just disappears.
/// An update belongs to its device's list, since it may read what it writes.
struct Recorded final : Definition {
  // It is written out, so that making one does not first clear all its bytes.
  Recorded() {}  // NOLINT(modernize-use-equals-default)
  Recorded(const Recorded&) = delete;
  Recorded& operator=(const Recorded&) = delete;
  ~Recorded() override {
    if (sequence == 0) return;
    for (const auto& input : inputs) {
      if (input) input->deferred.reads.fetch_sub(1, std::memory_order_release);
    }
  }

  static void* operator new(std::size_t /*bytes*/) { return Recycling<Recorded>().allocate(1); }
  static void operator delete(void* block) { SpareBlocks<sizeof(Recorded)>::give(block); }

  ir::Statement statement;
  /// For each operand. It is null for one that is no buffer.
  SmallVector<std::shared_ptr<Storage>, 3> inputs;
  /// Null for a definition.
  std::shared_ptr<Storage> updated;
  /// Null unless the statement is a call.
  std::unique_ptr<const Callee> call;

  /// Its place in the program, from 1. It is 0 for one that runs at once, and is never pending.
  std::uint64_t sequence = 0;
  /// The longest chain of pending definitions that ends in it.
  int depth = 1;
  /// At least the bytes of the stored arrays that it reads, through those definitions too.
  std::int64_t input_bytes = 0;
  /// The recorder's count of bytes read, as it was before the first of those definitions.
  std::uint64_t bytes_read_before = 0;
  // Whether any of those arrays is shared with other code, is a formula's variable, or is a mapped file.
  bool reads_shared = false;
  bool reads_stand_in = false;
  bool reads_mapped = false;

  /// Whether an interpreter can run it, and whether the same holds for the pending definitions behind it.
  bool is_small = false;
  bool has_small_sources = true;

  // These three are those of `ir::Graph::Node`.
  bool urgent = false;
  bool computed_before = false;
  bool is_trivial() const { return input_bytes == 0 && depth <= 4; }
  /// Whether running it has thrown an error.
  bool failed = false;
};

/// Null unless it is pending. The recorder's lock must be held.
inline Recorded* definition_of(const Storage& storage) {
  Definition* definition = storage.deferred.definition.get();
  return definition != nullptr && &storage != being_streamed ? static_cast<Recorded*>(definition) : nullptr;
}

/// Whether more than pending statements, and the one pointer that the caller has, keep it alive.
inline bool is_named(const std::shared_ptr<Storage>& storage) {
  return storage.use_count() - 1 > storage->deferred.reads.load(std::memory_order_relaxed);
}

}  // namespace kernlink
