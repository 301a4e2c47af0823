#include "backends/opencl/module.hpp"

#include <array>
#include <map>
#include <vector>

#include "backends/opencl/kernel_turns.hpp"
#include "base/error.hpp"

namespace kernlink::opencl {
namespace {

class OpenclModule final : public Module {
 public:
  OpenclModule(Queue& queue, Owned<cl_kernel> kernel, std::string name, bool on_gpu)
      : queue_(queue), turns_(queue), kernel_(std::move(kernel)), name_(std::move(name)), on_gpu_(on_gpu) {
    const auto fixed = about<std::array<std::size_t, 3>>(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    resources_.max_block_threads = static_cast<std::int64_t>(about<std::size_t>(CL_KERNEL_WORK_GROUP_SIZE));
    resources_.static_shared_bytes = static_cast<std::int64_t>(about<cl_ulong>(CL_KERNEL_LOCAL_MEM_SIZE));
    resources_.private_bytes = about<cl_ulong>(CL_KERNEL_PRIVATE_MEM_SIZE);
    argument_count_ = query<cl_uint>(api().clGetKernelInfo, kernel_.get(), CL_KERNEL_NUM_ARGS);
    if (fixed[0] > 0) {
      resources_.required_block = Dimensions(fixed[0], fixed[1], fixed[2]);
      resources_.required_block.rank = fixed[2] > 1 ? 3 : fixed[1] > 1 ? 2 : 1;
    }
  }
  ~OpenclModule() override { queue_.discard(kernel_.release()); }

  const Resources& resources() const override { return resources_; }

  void launch(const Geometry& geometry, std::span<const LaunchArgument> arguments) override {
    if (arguments.size() < argument_count_) return launch_checking_returns(geometry, arguments);
    enqueue(geometry, arguments);
  }

  std::optional<Address> variable(const std::string& /*symbol*/) override { return {}; }

 private:
  /// For a kernel that has been given an `early_return_parameter`. It waits for the kernel to end.
  void launch_checking_returns(const Geometry& geometry, std::span<const LaunchArgument> arguments) {
    cl_int line = 0, code = CL_SUCCESS;
    const Owned<cl_mem> report(
        api().clCreateBuffer(queue_.context(), CL_MEM_COPY_HOST_PTR, sizeof line, &line, &code));
    check(code, "allocate memory");
    std::vector<LaunchArgument> all(arguments.begin(), arguments.end());
    all.push_back(LaunchArgument::of_buffer(reinterpret_cast<Address>(report.get())));
    enqueue(geometry, all);
    queue_.check(api().clEnqueueReadBuffer(queue_.handle(), report.get(), CL_TRUE, 0, sizeof line, &line, 0,
                                           nullptr, nullptr),
                 "run the kernel");
    if (line == 0) return;
    fail<DeviceError>(
        "{}: only some of a group's work-items return at line {}, but all must reach the barrier after it; "
        "put the guard around the accesses instead",
        name_, line);
  }

  void enqueue(const Geometry& geometry, std::span<const LaunchArgument> arguments) {
    std::map<Address, Owned<cl_mem>> parts;
    for (cl_uint index = 0; index < arguments.size(); ++index) {
      LaunchArgument argument = arguments[index];
      const bool is_buffer = argument.kind == LaunchArgument::Kind::buffer;
      if (is_buffer && argument.amount != 0) argument.block = part_of(argument, parts);
      check(api().clSetKernelArg(kernel_.get(), index, is_buffer ? sizeof(cl_mem) : argument.amount,
                                 is_buffer ? &argument.block : argument.bytes),
            "set an argument");
    }
    std::array<std::size_t, 3> local{}, global{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      local[axis] = geometry.block[axis];
      global[axis] = geometry.grid[axis] * geometry.block[axis];
    }
    const Lock turn = turns_.to_launch();
    queue_.check(api().clEnqueueNDRangeKernel(queue_.handle(), kernel_.get(), geometry.rank, nullptr,
                                              global.data(), local.data(), 0, nullptr, nullptr),
                 "launch the kernel");
    queue_.faults.note_launch(name_, noted_);
    if (!on_gpu_) queue_.drain_at_thread_exit();
    queue_.check(api().clFlush(queue_.handle()), "launch the kernel");
  }

  /// The buffer that starts at an argument's offset, which is a guard zone's size. One that is passed twice
  /// is one buffer, since two that overlap may not be used together.
  static Address part_of(const LaunchArgument& argument, std::map<Address, Owned<cl_mem>>& parts) {
    Owned<cl_mem>& part = parts[argument.block];
    if (part) return reinterpret_cast<Address>(part.get());
    const auto start = static_cast<std::size_t>(argument.amount);
    const cl_buffer_region region{
        start, query<std::size_t>(api().clGetMemObjectInfo, buffer_at(argument.block), CL_MEM_SIZE) - start};
    cl_int code = CL_SUCCESS;
    part.reset(
        api().clCreateSubBuffer(buffer_at(argument.block), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code));
    check(code, "take a part of a buffer");
    return reinterpret_cast<Address>(part.get());
  }

  template <class T>
  T about(cl_kernel_work_group_info property) const {
    return query<T>(api().clGetKernelWorkGroupInfo, kernel_.get(), queue_.device, property);
  }

  Queue& queue_;
  const KernelTurns turns_;
  Owned<cl_kernel> kernel_;
  const std::string name_;
  const bool on_gpu_;
  Resources resources_;
  std::size_t argument_count_ = 0;
  std::uint64_t noted_ = 0;
};

}  // namespace

std::unique_ptr<Module> make_module(Queue& queue, Owned<cl_kernel> kernel, std::string name, bool on_gpu) {
  return std::make_unique<OpenclModule>(queue, std::move(kernel), std::move(name), on_gpu);
}

}  // namespace kernlink::opencl
