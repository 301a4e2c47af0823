#include "backends/opencl/rusticl.hpp"

#include <array>
#include <cstdlib>

#include "base/error.hpp"

namespace kernlink::opencl {
namespace {

constexpr const char* trial_source = R"(
  typedef struct { long wide; int narrow; } Padded;
  __kernel void trial(__global volatile int* turns, Padded limit) {
    for (int turn = 0; turn < limit.narrow; ++turn) *turns = turn + 1;
  })";

/// Empty if the device passes.
std::string_view fault_in_trial(cl_device_id device) {
  cl_int code = CL_SUCCESS;
  const Owned<cl_context> context(api().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &code));
  check(code, "make a context");
  const Owned<cl_command_queue> queue(api().clCreateCommandQueue(context.get(), device, 0, &code));
  check(code, "make a queue");
  const char* source = trial_source;
  const Owned<cl_program> program(api().clCreateProgramWithSource(context.get(), 1, &source, nullptr, &code));
  check(api().clBuildProgram(program.get(), 1, &device, "", nullptr, nullptr), "compile a kernel");
  const Owned<cl_kernel> kernel(api().clCreateKernel(program.get(), "trial", &code));
  check(code, "find the kernel");

  const struct {
    cl_long wide;
    cl_int narrow;
  } limit{0, 70'000};
  if (api().clSetKernelArg(kernel.get(), 1, sizeof limit, &limit) != CL_SUCCESS)
    return "lays structs out wrongly";

  cl_int turns = 0;
  const Owned<cl_mem> owner(
      api().clCreateBuffer(context.get(), CL_MEM_READ_WRITE, sizeof turns, nullptr, &code));
  check(code, "allocate memory");
  cl_mem buffer = owner.get();
  check(api().clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), &buffer), "set an argument");
  const std::size_t one = 1;
  check(api().clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr),
        "launch a kernel");
  check(api().clEnqueueReadBuffer(queue.get(), buffer, CL_TRUE, 0, sizeof turns, &turns, 0, nullptr, nullptr),
        "download");
  return turns == limit.narrow ? "" : "ends long loops early";
}

}  // namespace

void require_sound_rusticl(cl_device_id device) {
  const auto version = query<std::string>(api().clGetDeviceInfo, device, CL_DRIVER_VERSION);
  if (std::strtol(version.c_str(), nullptr, 10) >= 25) return;
  if (const std::string_view fault = fault_in_trial(device); !fault.empty())
    fail<DeviceError>("Rusticl {} {}, which gives wrong results; install Mesa 25 or later", version, fault);
}

}  // namespace kernlink::opencl
