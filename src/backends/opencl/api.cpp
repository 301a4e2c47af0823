#include "backends/opencl/api.hpp"

#include "base/error.hpp"
#include "base/process.hpp"

namespace kernlink::opencl {

const Api& api() { return immortal<Api>(); }

std::string error_name(cl_int code) {
#define KERNLINK_CASE(name) \
  case name: return #name
  switch (code) {
    KERNLINK_CASE(CL_DEVICE_NOT_AVAILABLE);
    KERNLINK_CASE(CL_COMPILER_NOT_AVAILABLE);
    KERNLINK_CASE(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    KERNLINK_CASE(CL_OUT_OF_RESOURCES);
    KERNLINK_CASE(CL_OUT_OF_HOST_MEMORY);
    KERNLINK_CASE(CL_BUILD_PROGRAM_FAILURE);
    KERNLINK_CASE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    KERNLINK_CASE(CL_INVALID_VALUE);
    KERNLINK_CASE(CL_INVALID_COMMAND_QUEUE);
    KERNLINK_CASE(CL_INVALID_BINARY);
    KERNLINK_CASE(CL_INVALID_BUILD_OPTIONS);
    KERNLINK_CASE(CL_INVALID_ARG_SIZE);
    KERNLINK_CASE(CL_INVALID_WORK_GROUP_SIZE);
    KERNLINK_CASE(CL_INVALID_GLOBAL_WORK_SIZE);
    KERNLINK_CASE(CL_INVALID_BUFFER_SIZE);
    default: return fmt::format("OpenCL error {}", code);
  }
#undef KERNLINK_CASE
}

void check(cl_int code, const char* action) {
  if (code != CL_SUCCESS) fail<DeviceError>("OpenCL cannot {}: {}", action, error_name(code));
}

}  // namespace kernlink::opencl
