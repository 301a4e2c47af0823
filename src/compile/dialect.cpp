#include "compile/dialect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/embedded.hpp"
#include "base/settings.hpp"

namespace kernlink {

WorkShape work_shape(const DeviceInfo& device) {
  if (!device.gpu && !settings::emulates("gpu-shape")) return {.group = 1};
  const auto lanes = static_cast<unsigned>(std::min<std::int64_t>(device.max_block_threads, 256));
  return {.group = static_cast<int>(std::bit_floor(lanes))};
}

std::string builtin_prelude(const DeviceInfo& device, const WorkShape& shape) {
  const bool cuda = device.language == Language::cuda;
  return fmt::format("#define GROUP {}\n#define HAS_FLOAT64 {:d}\n{}{}", shape.group, device.float64,
                     embedded_file(cuda ? "compile/prelude_cuda.kl" : "compile/prelude_opencl.kl"),
                     embedded_file("compile/types.kl"));
}

}  // namespace kernlink
