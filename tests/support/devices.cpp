#include "support/devices.hpp"

#include <algorithm>

#include "base/settings.hpp"
#include "base/text.hpp"

namespace support {

std::vector<std::string> device_names(std::optional<kl::Language> language) {
  std::vector<kl::Device> devices;
  if (const auto chosen = kl::settings::variable("KERNLINK_TEST_DEVICES")) {
    for (const std::string_view name : kl::split(*chosen, ',')) devices.emplace_back(name);
  } else {
    devices = kl::devices();
  }
  std::vector<std::string> names;
  for (const kl::Device device : devices) {
    if (!language || device.info().language == *language) names.push_back(device.name());
  }
  return names;
}

void DeviceTest::SetUp() {
  kl::set_default_device(device());
  kl::set_memory_limit({});
  memory_before_ = kl::memory_stats();
  kernels_before_ = kl::kernel_stats();
}

void DeviceTest::TearDown() {
  kl::synchronize();
  EXPECT_EQ(memory().live_bytes, 0) << "the test's arrays are gone, so their memory must be";
  kl::set_memory_limit({}, device());
}

kl::MemoryStats DeviceTest::memory() const {
  kl::MemoryStats stats = kl::memory_stats(device());
  stats.live_bytes -= memory_before_.live_bytes;
  stats.uploads -= memory_before_.uploads;
  stats.downloads -= memory_before_.downloads;
  stats.spills -= memory_before_.spills;
  return stats;
}

kl::KernelStats DeviceTest::kernels() const {
  const kl::KernelStats stats = kl::kernel_stats(device());
  return {stats.launches - kernels_before_.launches, stats.compiles - kernels_before_.compiles};
}

kl::Kernel DeviceTest::kernel(const std::string& source, kl::KernelOptions options) const {
  const char* const cuda = R"(#define KERNEL __global__
#define GLOBAL
#define CONSTANT const
#define SHARED __shared__
#define BARRIER __syncthreads()
#define INDEX(axis) ((int)(blockIdx.axis * blockDim.axis + threadIdx.axis))
#define LANE(axis) ((int)threadIdx.axis)
#define BLOCK(axis) ((int)blockDim.axis)
#define BLOCKS(axis) ((int)gridDim.axis)
#line 1
)";
  const char* const opencl = R"(#define KERNEL __kernel
#define GLOBAL __global
#define CONSTANT __constant
#define SHARED __local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
enum { axis_x, axis_y, axis_z };
#define INDEX(axis) ((int)get_global_id(axis_##axis))
#define LANE(axis) ((int)get_local_id(axis_##axis))
#define BLOCK(axis) ((int)get_local_size(axis_##axis))
#define BLOCKS(axis) ((int)get_num_groups(axis_##axis))
#line 1
)";
  return kl::Kernel((runs_cuda() ? cuda : opencl) + source, std::move(options));
}

std::string test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace_if(name, [](char c) { return !kl::is_name_character(c); }, '_');
  return name;
}

}  // namespace support
