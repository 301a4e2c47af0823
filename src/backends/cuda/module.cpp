#include "backends/cuda/module.hpp"

namespace kernlink::cuda {

CudaModule::CudaModule(Queue& queue, const Binary& binary, std::string name)
    : queue_(queue), name_(std::move(name)), cooperative_(binary.cooperative) {
  const Queue::Scope scope(queue_);
  queue_.unload_discarded();
  queue_.check(queue_.driver.cuModuleLoadData(&module_, binary.image.data()), "load a kernel");
}

void CudaModule::find_kernel(const std::string& symbol) {
  const Queue::Scope scope(queue_);
  queue_.check(queue_.driver.cuModuleGetFunction(&function_, module_, symbol.c_str()), "find the kernel");
  resources_ = {.max_block_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                .static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                .registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
                .private_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
  shared_allowed_ = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

void CudaModule::launch(const Geometry& geometry, std::span<const LaunchArgument> arguments) {
  const Queue::Scope scope(queue_);
  const Driver& driver = queue_.driver;
  if (geometry.shared_bytes > shared_allowed_) {
    queue_.check(driver.cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                           static_cast<int>(geometry.shared_bytes)),
                 "give the kernel its shared memory");
    shared_allowed_ = geometry.shared_bytes;
  }
  void** const values = values_of(arguments);
  const auto& [grid, block] = std::tie(geometry.grid, geometry.block);
  queue_.check(
      cooperative_
          ? driver.cuLaunchCooperativeKernel(function_, grid[0], grid[1], grid[2], block[0], block[1],
                                             block[2], geometry.shared_bytes, queue_.stream(), values)
          : driver.cuLaunchKernel(function_, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                  geometry.shared_bytes, queue_.stream(), values, nullptr),
      "launch the kernel");
  note_launch();
}

std::optional<Address> CudaModule::variable(const std::string& symbol) {
  const Queue::Scope scope(queue_);
  CUdeviceptr address = 0;
  const CUresult result = queue_.driver.cuModuleGetGlobal(&address, nullptr, module_, symbol.c_str());
  if (result == CUDA_ERROR_NOT_FOUND) return {};
  queue_.check(result, "find the variable");
  return address;
}

int CudaModule::attribute(CUfunction_attribute which) {
  int value = 0;
  queue_.check(queue_.driver.cuFuncGetAttribute(&value, which, function_), "describe the kernel");
  return value;
}

void** CudaModule::values_of(std::span<const LaunchArgument> arguments) {
  pointers_.resize(arguments.size());
  values_.resize(arguments.size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const LaunchArgument& argument = arguments[index];
    pointers_[index] = argument.block + argument.amount;
    values_[index] =
        argument.kind == LaunchArgument::Kind::buffer ? &pointers_[index] : const_cast<void*>(argument.bytes);
  }
  return values_.data();
}

CUDA_KERNEL_NODE_PARAMS CudaModule::describe(const Geometry& geometry,
                                             std::span<const LaunchArgument> arguments) {
  const auto narrow = [](std::int64_t value) { return static_cast<unsigned>(value); };
  return {.func = function_,
          .gridDimX = narrow(geometry.grid[0]),
          .gridDimY = narrow(geometry.grid[1]),
          .gridDimZ = narrow(geometry.grid[2]),
          .blockDimX = narrow(geometry.block[0]),
          .blockDimY = narrow(geometry.block[1]),
          .blockDimZ = narrow(geometry.block[2]),
          .sharedMemBytes = narrow(geometry.shared_bytes),
          .kernelParams = values_of(arguments)};
}

std::unique_ptr<Module> load_module(Queue& queue, const Binary& binary, const std::string& name,
                                    bool has_kernel) {
  auto loaded = std::make_unique<CudaModule>(queue, binary, name);
  if (has_kernel) loaded->find_kernel(binary.symbol);
  return loaded;
}

}  // namespace kernlink::cuda
