// Memory that several addresses or processes see: the driver's virtual memory, and the runtime's IPC. Both
// are files in memory.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <bit>
#include <cstring>

#include "base/descriptor.hpp"
#include "base/memory_cap.hpp"
#include "programs/runtime/allocations.hpp"
#include "programs/runtime/handles.hpp"

namespace kernlink::runtime {
namespace {

using MemoryFiles = Handles<Descriptor, cudaErrorInvalidValue>;

/// What a cudaIpcMemHandle_t holds.
struct Exported {
  pid_t process;
  int descriptor;
  size_t bytes;
};

std::shared_ptr<Descriptor> kept(int descriptor) {
  require(descriptor >= 0);
  return std::make_shared<Descriptor>(descriptor);
}

std::shared_ptr<Descriptor> memory_file(size_t bytes) {
  auto file = kept(memfd_create("kernlink-memory", MFD_CLOEXEC));
  require(std::cmp_less_equal(bytes, usable_memory_bytes()) &&
              ftruncate(file->number(), static_cast<off_t>(bytes)) == 0,
          cudaErrorMemoryAllocation);
  return file;
}

void map_file(void* start, size_t bytes, int protection, const Descriptor& file) {
  require(std::cmp_less_equal(bytes, lseek(file.number(), 0, SEEK_END)));
  require(mmap(start, bytes, protection, MAP_SHARED | MAP_FIXED, file.number(), 0) != MAP_FAILED,
          cudaErrorMemoryAllocation);
}

void* map_nothing(void* start, size_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (start != nullptr ? MAP_FIXED : 0);
  void* const mapping = mmap(start, bytes, PROT_NONE, flags, -1, 0);
  require(mapping != MAP_FAILED, cudaErrorMemoryAllocation);
  return mapping;
}

void* reserved_part(Address address, size_t bytes) {
  void* const start = reinterpret_cast<void*>(address);
  const auto range = allocation_at(start);
  require(range && range->kind == Allocation::Kind::reserved && range->holds(start, bytes) && bytes > 0 &&
          (address | bytes) % __KL_GRANULE == 0);
  return start;
}

Address reserve(size_t bytes, size_t alignment, const void* caller) {
  require(bytes < size_t{1} << 46 && alignment < size_t{1} << 46, cudaErrorMemoryAllocation);
  const std::shared_ptr<void> mapping(map_nothing(nullptr, bytes + alignment),
                                      [size = bytes + alignment](void* start) { munmap(start, size); });
  const Address start = (reinterpret_cast<Address>(mapping.get()) + alignment - 1) / alignment * alignment;
  add_allocation({start, bytes, Allocation::Kind::reserved, "", caller, mapping});
  return start;
}

const Descriptor& file_of(unsigned long long handle) {
  return MemoryFiles::at(reinterpret_cast<void*>(handle));
}

}  // namespace
}  // namespace kernlink::runtime

using namespace kernlink::runtime;

cudaError_t __kl_reserve_addresses(unsigned long long* start, size_t bytes, size_t alignment) {
  KERNLINK_ANSWER(require(bytes > 0 && bytes % __KL_GRANULE == 0 && std::popcount(alignment) <= 1);
                  result(start) = reserve(bytes, std::max(alignment, __KL_GRANULE), caller));
}

cudaError_t __kl_free_addresses(unsigned long long start) {
  KERNLINK_ANSWER(
      release(reinterpret_cast<void*>(start), {Allocation::Kind::reserved}, "cuMemAddressFree", caller));
}

cudaError_t __kl_create_memory(unsigned long long* handle, size_t bytes, int descriptor) {
  return answered([&] {
    require(handle != nullptr && bytes % __KL_GRANULE == 0 && (bytes > 0 || descriptor >= 0));
    const auto file = descriptor < 0 ? memory_file(bytes) : kept(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
    *handle = reinterpret_cast<kernlink::Address>(MemoryFiles::add(file));
  });
}

cudaError_t __kl_export_memory(int* descriptor, unsigned long long handle) {
  return answered([&] {
    const int own = file_of(handle).number();
    if (descriptor != nullptr) require((*descriptor = fcntl(own, F_DUPFD_CLOEXEC, 0)) >= 0);
  });
}

cudaError_t __kl_release_memory(unsigned long long handle) {
  return answered([&] { MemoryFiles::erase(reinterpret_cast<void*>(handle)); });
}

cudaError_t __kl_map_memory(unsigned long long start, size_t bytes, unsigned long long handle) {
  return answered([&] {
    void* const part = reserved_part(start, bytes);
    handle == 0 ? void(map_nothing(part, bytes)) : map_file(part, bytes, PROT_NONE, file_of(handle));
  });
}

cudaError_t __kl_protect_memory(unsigned long long start, size_t bytes, int access) {
  // The driver's flags for reading and writing are the system's.
  return answered(
      [&] { require(mprotect(reserved_part(start, bytes), bytes, access & (PROT_READ | PROT_WRITE)) == 0); });
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  return answered([&] {
    auto allocation = allocation_at(pointer);
    require(handle != nullptr && allocation && allocation->kind == Allocation::Kind::device);
    void* const start = reinterpret_cast<void*>(allocation->start);
    if (!allocation->file) {
      allocation->file = memory_file(allocation->bytes);
      for (size_t done = 0; done < allocation->bytes;) {
        const ssize_t count =
            write(allocation->file->number(), static_cast<char*>(start) + done, allocation->bytes - done);
        require(count > 0, cudaErrorMemoryAllocation);
        done += count;
      }
      map_file(start, allocation->bytes, PROT_READ | PROT_WRITE, *allocation->file);
      // The other process may write it unseen.
      replace_allocation(*allocation);
    }
    const Exported exported{getpid(), allocation->file->number(), allocation->bytes};
    std::memcpy(handle, &exported, sizeof exported);
  });
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned /*flags*/) {
  const void* caller = __builtin_return_address(0);
  return answered([&] {
    Exported exported{};
    std::memcpy(&exported, &handle, sizeof exported);
    require(exported.process != getpid(), cudaErrorDeviceUninitialized);
    const std::string path = fmt::format("/proc/{}/fd/{}", exported.process, exported.descriptor);
    const auto file = kept(open(path.c_str(), O_RDWR | O_CLOEXEC));
    result(pointer) = reinterpret_cast<void*>(reserve(exported.bytes, __KL_GRANULE, caller));
    map_file(*pointer, exported.bytes, PROT_READ | PROT_WRITE, *file);
  });
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
  KERNLINK_ANSWER(release(pointer, {Allocation::Kind::reserved}, "cudaIpcCloseMemHandle", caller));
}
