#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/cuda/queue.hpp"
#include "device/backend.hpp"

namespace kernlink::cuda {

class CudaModule final : public Module {
 public:
  CudaModule(Queue& queue, const Binary& binary, std::string name);
  ~CudaModule() override { queue_.discard(module_); }
  void find_kernel(const std::string& symbol);

  const Resources& resources() const override { return resources_; }
  void launch(const Geometry& geometry, std::span<const LaunchArgument> arguments) override;
  std::optional<Address> variable(const std::string& symbol) override;

  /// No other module ever has it.
  std::uint64_t id() const { return id_; }
  /// A launch, as a graph takes it. It is valid until the module's next one, and while the arguments last.
  CUDA_KERNEL_NODE_PARAMS describe(const Geometry& geometry, std::span<const LaunchArgument> arguments);
  void note_launch() { queue_.faults.note_launch(name_, noted_); }

 private:
  int attribute(CUfunction_attribute which);
  /// The address of each argument's value.
  void** values_of(std::span<const LaunchArgument> arguments);

  static inline std::atomic<std::uint64_t> last_id = 0;

  Queue& queue_;
  const std::uint64_t id_ = ++last_id;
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

std::unique_ptr<Module> load_module(Queue& queue, const Binary& binary, const std::string& name,
                                    bool has_kernel);

}  // namespace kernlink::cuda
