// Takes a launch from a kernel's function on the host, and checks it against the device's limits.
#include "programs/runtime/launches.hpp"

#include <fmt/core.h>

#include "backends/cpu/fibers.hpp"
#include "programs/runtime/devices.hpp"
#include "programs/runtime/faults.hpp"
#include "programs/runtime/running.hpp"

namespace kernlink::runtime {
namespace {

/// Those of launches whose arguments are still being computed, which may themselves launch.
thread_local std::vector<__kl::Configuration> configurations;
/// While it is set, a kernel's function only describes its call there.
thread_local KernelCall* described = nullptr;

struct Callers {
  std::mutex mutex;
  std::map<const void*, __kl::Caller> by_kernel;
};

KernelCall call_of(const void* kernel, void** arguments) {
  Callers& callers = immortal<Callers>();
  std::unique_lock lock(callers.mutex);
  const auto found = callers.by_kernel.find(kernel);
  if (found == callers.by_kernel.end() && kernel != nullptr)
    tell("a kernel's parameters are not known from its address; pass the kernel itself, or `(void*)kernel`");
  require(found != callers.by_kernel.end(), cudaErrorInvalidDeviceFunction);
  const __kl::Caller caller = found->second;
  lock.unlock();
  KernelCall call;
  described = &call;
  caller(kernel, arguments);
  described = nullptr;
  require(call.kernel != nullptr, cudaErrorInvalidDeviceFunction);
  return call;
}

std::int64_t count_of(const dim3& extents) { return std::int64_t{extents.x} * extents.y * extents.z; }

std::int64_t resident_blocks(const LoadedKernel& kernel, std::int64_t threads, std::int64_t dynamic_bytes) {
  const cudaDeviceProp& device = device_properties();
  if (threads > kernel.most_threads || dynamic_bytes > kernel.most_dynamic_bytes) return 0;
  const std::int64_t bytes =
      std::max<std::int64_t>(kernel.module->resources().static_shared_bytes + dynamic_bytes, 1);
  std::int64_t room = device.maxThreadsPerMultiProcessor;
  if (kernel.waits_for_grid)
    room = std::min<std::int64_t>(room, cpu::Stacks::limit / device.multiProcessorCount);
  return std::min<std::int64_t>({device.maxBlocksPerMultiProcessor, room / ((threads + 31) / 32 * 32),
                                 static_cast<std::int64_t>(device.sharedMemPerMultiprocessor) / bytes});
}

Work validated(KernelCall call, bool is_cooperative) {
  const auto& [grid, block, shared, stream] = call.configuration;
  const auto allow = [&](bool condition, cudaError_t otherwise, const char* problem) {
    if (condition) return;
    if (is_checked_run()) {
      const std::string message =
          fmt::format("{}: limit: <<<({}, {}, {}), ({}, {}, {}), {}>>> {}", call.kernel->name, grid.x, grid.y,
                      grid.z, block.x, block.y, block.z, shared, problem);
      report_fault(call.kernel->name + std::string(problem), message);
    }
    throw Refusal{otherwise};
  };
  const cudaDeviceProp& device = device_properties();
  const auto fits = [](const dim3& given, const int* most) {
    return given.x - 1 < unsigned(most[0]) && given.y - 1 < unsigned(most[1]) &&
           given.z - 1 < unsigned(most[2]);
  };
  allow(fits(grid, device.maxGridSize) && fits(block, device.maxThreadsDim) &&
            count_of(block) <= device.maxThreadsPerBlock,
        cudaErrorInvalidConfiguration, "is empty, or past a GPU's limits");
  const LoadedKernel& kernel = loaded(*call.kernel);
  allow(count_of(block) <= kernel.most_threads, cudaErrorInvalidValue,
        "is past the kernel's __launch_bounds__");
  allow(std::cmp_less_equal(shared, kernel.most_dynamic_bytes), cudaErrorInvalidValue,
        "has more shared memory than 48 KiB, or than cudaFuncSetAttribute has allowed");
  allow(!is_cooperative ||
            count_of(grid) <= device.multiProcessorCount * resident_blocks(kernel, count_of(block), shared),
        cudaErrorCooperativeLaunchTooLarge, "has more blocks than can run at once");
  return [call = std::move(call)] { run(call); };
}

}  // namespace

Work launching(const void* kernel, const __kl::Configuration& configuration, void** arguments,
               bool is_cooperative) {
  KernelCall call = call_of(kernel, arguments);
  require(arguments != nullptr || call.arguments.empty());
  call.configuration = configuration;
  return validated(std::move(call), is_cooperative);
}

const __kl::Kernel& kernel_at(const void* address) { return *call_of(address, nullptr).kernel; }

void forget_kernel(const void* address) {
  Callers& callers = immortal<Callers>();
  const std::lock_guard lock(callers.mutex);
  callers.by_kernel.erase(address);
}

}  // namespace kernlink::runtime

using namespace kernlink::runtime;

void kernlink_add_kernel(const void* kernel, __kl::Caller caller) {
  Callers& callers = kernlink::immortal<Callers>();
  const std::lock_guard lock(callers.mutex);
  callers.by_kernel[kernel] = caller;
}

void kernlink_configure(const __kl::Configuration* configuration) {
  configurations.push_back(*configuration);
}

void kernlink_launch(const __kl::Kernel* kernel, const __kl::Argument* arguments, int count,
                     bool from_device) {
  KernelCall call{kernel};
  call.arguments.reserve(count);
  for (const auto& [bytes, size, element_bytes] : std::span(arguments, count))
    call.arguments.push_back({std::string(static_cast<const char*>(bytes), size), element_bytes});
  if (described != nullptr) {
    *described = std::move(call);
    return;
  }
  const bool is_configured = !configurations.empty();
  if (is_configured) call.configuration = configurations.back(), configurations.pop_back();
  answered([&] {
    if (!is_configured)
      tell(fmt::format("{} is a kernel, but was called with no <<<grid, block>>>", kernel->name));
    require(is_configured, cudaErrorMissingConfiguration);
    const cudaStream_t stream = call.configuration.stream;
    Work work = validated(std::move(call), false);
    from_device ? run_after_parent(std::move(work)) : enqueue(stream, std::move(work));
  });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                             cudaStream_t stream) {
  return answered(
      [&] { enqueue(stream, launching(kernel, {grid, block, shared, stream}, arguments, false)); });
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared, cudaStream_t stream) {
  return answered(
      [&] { enqueue(stream, launching(kernel, {grid, block, shared, stream}, arguments, true)); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return answered([&] {
    const LoadedKernel& own = loaded(kernel_at(kernel));
    result(attributes) = {.sharedSizeBytes = static_cast<size_t>(own.module->resources().static_shared_bytes),
                          .maxThreadsPerBlock = static_cast<int>(own.most_threads),
                          .numRegs = 32,
                          .ptxVersion = 75,
                          .binaryVersion = 75,
                          .maxDynamicSharedSizeBytes = static_cast<int>(own.most_dynamic_bytes),
                          .preferredShmemCarveout = -1};
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return answered([&] {
    LoadedKernel& own = loaded(kernel_at(kernel));
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout)
      return require(value >= -1 && value <= 100);
    require(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0 &&
            std::cmp_less_equal(value + own.module->resources().static_shared_bytes,
                                device_properties().sharedMemPerBlockOptin));
    own.most_dynamic_bytes = value;
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
  return answered([&] {
    require(kernel != nullptr, cudaErrorInvalidDeviceFunction);
    require(preference <= cudaFuncCachePreferEqual);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                          size_t shared) {
  return answered([&] {
    require(threads > 0);
    const LoadedKernel& own = loaded(kernel_at(kernel));
    result(blocks) = static_cast<int>(resident_blocks(own, threads, static_cast<std::int64_t>(shared)));
  });
}

cudaError_t __kl_best_block(int* grid, int* threads, const void* kernel, size_t (*shared_for)(int),
                            size_t shared, int most) {
  return answered([&] {
    const LoadedKernel& own = loaded(kernel_at(kernel));
    int& count = result(threads) =
        static_cast<int>(most > 0 ? std::min<std::int64_t>(most, own.most_threads) : own.most_threads);
    const auto blocks = [&] {
      return resident_blocks(own, count,
                             static_cast<std::int64_t>(shared_for != nullptr ? shared_for(count) : shared));
    };
    while (count > 32 && blocks() == 0) count = (count - 1) / 32 * 32;
    result(grid) = static_cast<int>(blocks()) * device_properties().multiProcessorCount;
  });
}
