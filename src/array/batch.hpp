#pragma once

#include <span>

#include "array/recorded.hpp"
#include "graph/graph.hpp"

namespace kernlink {

/// What a caller needs of the pending work on one device.
struct Request {
  /// These must hold their values afterwards.
  std::span<Storage* const> demanded = {};
  /// These are about to be written or freed, so nothing may be left pending on them.
  std::span<Storage* const> expiring = {};
  /// A statement that comes after all that are pending. It is an update, or else only reads, for a kernel
  /// that the caller will launch.
  Recorded* last = nullptr;
  /// Whether the device's pending updates and reductions run too.
  bool with_effects = true;
  /// Whether it is a budget that asks, rather than the program.
  bool for_budget = false;
  /// Whether a small statement asks, which then follows its operands into the interpreter. Unless they are
  /// all small too, nothing runs.
  bool for_interpreter = false;
};

/// A graph of so many statements is taken to be part of a loop.
inline constexpr std::size_t least_long_graph = 256;

enum class Interpreting : char {
  never,
  /// If every statement is small.
  whole,
  /// Also a long run of small statements at either end, which would otherwise be compiled with the rest.
  parts
};

/// The pending statements that run together, as a graph.
struct Batch {
  struct Entry {
    std::uint64_t sequence;
    Recorded* recorded;
    int target;
    /// For a pending update, its place in the device's list.
    int update = ir::none;
  };

  /// Collects the statements that `request` needs, and with them `updates` and the definitions of `urgent`.
  /// Storage with no home settles on `context`. The recorder's lock must be held.
  Batch(Context& context, const Request& request, std::span<const std::unique_ptr<Recorded>> updates,
        std::span<const std::weak_ptr<Storage>> urgent, Interpreting interpreting);

  /// That of the call in `kernel`, which is one of this batch's steps. Null if it has no call.
  const Callee* callee_of(const ir::Kernel& kernel) const;

  /// Whether its graph has many statements, which the interpreter would run sooner than they could be
  /// scheduled.
  bool is_long_and_light() const;

  /// Whether it is for the interpreter. The graph then has no nodes.
  bool is_small = false;
  /// Whether later statements have been left for another batch.
  bool is_partial = false;
  ir::Graph graph;
  /// For each of the graph's buffers, and for each of its nodes.
  SmallVector<std::shared_ptr<Storage>, 12> storages;
  SmallVector<Entry, 8> entries;
  /// Pending storage that has settled on another device since it was recorded. Unless this is empty, the
  /// batch cannot run before that has been computed.
  std::vector<std::shared_ptr<Storage>> strays;

 private:
  int buffer_for(std::shared_ptr<Storage> storage);
  void add_inputs(const Recorded& recorded);
  void add_readers(int buffer);
  void add_definitions(Context& context);
  void choose_part(Interpreting interpreting);
  void leave_for_later(std::size_t first);
  void make_graph();

  const std::uint64_t visit_;
  std::vector<char> readers_added_;
};

}  // namespace kernlink
