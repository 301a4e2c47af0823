#include "backends/cuda/module.hpp"

#include <vector>

namespace kernlink::cuda {
namespace {

class CudaModule final : public Module {
 public:
  CudaModule(Queue& queue, const Binary& binary, std::string name)
      : queue_(queue), name_(std::move(name)), cooperative_(binary.cooperative) {
    const Queue::Scope scope(queue_);
    queue_.unload_discarded();
    queue_.check(queue_.driver.cuModuleLoadData(&module_, binary.image.data()), "load a kernel");
  }
  ~CudaModule() override { queue_.discard(module_); }

  void find_kernel(const std::string& symbol) {
    const Queue::Scope scope(queue_);
    queue_.check(queue_.driver.cuModuleGetFunction(&function_, module_, symbol.c_str()), "find the kernel");
    resources_ = {.max_block_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                  .static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                  .registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
                  .private_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
    shared_allowed_ = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  }

  const Resources& resources() const override { return resources_; }

  void launch(const Geometry& geometry, std::span<const LaunchArgument> arguments) override {
    const Queue::Scope scope(queue_);
    const Driver& driver = queue_.driver;
    if (geometry.shared_bytes > shared_allowed_) {
      queue_.check(driver.cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             static_cast<int>(geometry.shared_bytes)),
                   "give the kernel its shared memory");
      shared_allowed_ = geometry.shared_bytes;
    }
    pointers_.resize(arguments.size());
    values_.resize(arguments.size());
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const LaunchArgument& argument = arguments[index];
      pointers_[index] = argument.block + argument.amount;
      values_[index] = argument.kind == LaunchArgument::Kind::buffer ? &pointers_[index]
                                                                     : const_cast<void*>(argument.bytes);
    }
    const auto& [grid, block] = std::tie(geometry.grid, geometry.block);
    queue_.check(cooperative_ ? driver.cuLaunchCooperativeKernel(
                                    function_, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                    geometry.shared_bytes, queue_.stream(), values_.data())
                              : driver.cuLaunchKernel(function_, grid[0], grid[1], grid[2], block[0],
                                                      block[1], block[2], geometry.shared_bytes,
                                                      queue_.stream(), values_.data(), nullptr),
                 "launch the kernel");
    queue_.faults.note_launch(name_, noted_);
  }

  std::optional<Address> variable(const std::string& symbol) override {
    const Queue::Scope scope(queue_);
    CUdeviceptr address = 0;
    const CUresult result = queue_.driver.cuModuleGetGlobal(&address, nullptr, module_, symbol.c_str());
    if (result == CUDA_ERROR_NOT_FOUND) return {};
    queue_.check(result, "find the variable");
    return address;
  }

 private:
  int attribute(CUfunction_attribute which) {
    int value = 0;
    queue_.check(queue_.driver.cuFuncGetAttribute(&value, which, function_), "describe the kernel");
    return value;
  }

  Queue& queue_;
  const std::string name_;
  const bool cooperative_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
  Resources resources_;
  std::int64_t shared_allowed_ = 0;
  std::uint64_t noted_ = 0;
  std::vector<CUdeviceptr> pointers_;
  std::vector<void*> values_;
};

}  // namespace

std::unique_ptr<Module> load_module(Queue& queue, const Binary& binary, const std::string& name,
                                    bool has_kernel) {
  auto loaded = std::make_unique<CudaModule>(queue, binary, name);
  if (has_kernel) loaded->find_kernel(binary.symbol);
  return loaded;
}

}  // namespace kernlink::cuda
