#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/descriptor.hpp"
#include "device/backend.hpp"
#include "programs/runtime/api.hpp"

// The memory that a program's kernels may use.
namespace kernlink::runtime {

struct Allocation {
  enum class Kind { device, managed, pinned, registered, variable, reserved };

  Address start;
  std::size_t bytes;
  Kind kind;
  /// A variable's.
  const char* name = "";
  /// Where the call that made it returns to.
  const void* caller = nullptr;
  /// Keeps the memory mapped, unless that is the program's own.
  std::shared_ptr<void> mapping = {};
  /// What it is counted in, and what it goes with. Either may be null.
  const void* pool = nullptr;
  CUcontext context = nullptr;
  /// The file that holds it once other processes may map it.
  std::shared_ptr<Descriptor> file = {};

  bool holds(const void* first, std::size_t count) const {
    const Address offset = reinterpret_cast<Address>(first) - start;
    return offset <= bytes && count <= bytes - offset;
  }
};

/// Zeros, with unused room on either side, as a GPU's have. It has not been added. Throws Refusal.
Allocation mapped(std::size_t bytes, Allocation::Kind kind, const void* caller, const void* pool = nullptr);
/// The start of such an allocation, which is added. Null for no bytes.
void* allocate(std::size_t bytes, Allocation::Kind kind, const void* caller, const void* pool = nullptr);
/// Throws Refusal, and reports it in a checked run, unless `start` is null or of an allocation of those
/// kinds.
void release(void* start, std::initializer_list<Allocation::Kind> kinds, const char* call,
             const void* caller);
/// Those of a context, or with null all but the variables.
void release_all(CUcontext context);
/// One that is there already stays as it is, but may grow.
void add_allocation(const Allocation& allocation);
/// It does nothing unless an allocation starts there.
void forget_allocation(const void* start);
/// In place of the one at its start. All of it counts as written.
void replace_allocation(const Allocation& allocation);

std::optional<Allocation> allocation_at(const void* address);
/// The `__device__` variable that starts there. Throws Refusal.
Allocation variable_at(const void* symbol);
std::vector<Allocation> all_allocations();
std::size_t allocated_bytes();

// A checked run keeps track of what nothing has written in the device's own allocations.
void note_written(const void* first, std::size_t count);
bool is_unwritten(const void* first, std::size_t count);
/// Gives `launch` all the memory that a kernel may use. Nothing is allocated or freed meanwhile, but by
/// `launch`.
void inspect(const std::function<void(std::vector<Inspection::Global>)>& launch);

}  // namespace kernlink::runtime
