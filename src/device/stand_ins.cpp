#include "device/stand_ins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace kernlink {

HeaderFiles stand_in_headers(std::span<const StandIn> own) {
  static constexpr auto common = std::to_array<StandIn>({
      {"math.h cmath", "device/headers/math.cuh"},
      {"stdint.h cstdint inttypes.h cinttypes", "device/headers/stdint.cuh"},
      {"float.h cfloat limits.h climits", "device/headers/limits.cuh"},
      {"stddef.h cstddef stdio.h cstdio stdlib.h cstdlib string.h cstring memory.h sys/types.h",
       "device/headers/library.cuh"},
      {"algorithm", "device/headers/algorithm.cuh"},
      {"cuda_runtime.h cuda_runtime_api.h cuda.h driver_types.h builtin_types.h",
       "device/headers/runtime.cuh"},
      {"cufft.h cufftXt.h", "device/headers/fft.cuh"},
      {"assert.h cassert stdbool.h device_launch_parameters.h device_functions.h math_functions.h "
       "vector_types.h vector_functions.h"},
  });
  return headers_of({common, own});
}

HeaderFiles headers_of(std::initializer_list<std::span<const StandIn>> tables) {
  HeaderFiles files;
  for (const std::span<const StandIn> table : tables) {
    for (const auto& [names, file] : table) {
      const std::string_view first = names.substr(0, names.find(' '));
      for (const std::string_view name : split(names, ' ')) {
        files.emplace_back(name, file.empty()    ? ""
                                 : name == first ? std::string(embedded_file(file))
                                                 : fmt::format("#include <{}>\n", first));
      }
    }
  }
  return files;
}

bool has_header(const HeaderFiles& files, std::string_view name) {
  return std::ranges::any_of(files, [&](const auto& file) { return file.first == name; });
}

std::string_view feature_that_cpu_lacks(std::string_view text) {
  static constexpr auto features = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"layered, cubemap or mipmapped textures, or tex2Dgather", "DLayered Cubemap DLod DGrad tex2Dgather"},
      {"the DPX intrinsics", "__viadd __vibm __vim"},
      {"clusters, `__mbarrier` functions or tests of address spaces",
       "__mbarrier_ __clusterD __clusterR __cluster_map __cvta_ __isGlobal __isShared "
       "__isConstant __isLocal"},
      {"floats of 8 bits or fewer", "__nv_fp __nv_cvt_"},
  });
  for (const auto& [feature, parts] : features) {
    if (std::ranges::any_of(split(parts, ' '),
                            [&](std::string_view part) { return text.find(part) != text.npos; }))
      return feature;
  }
  return {};
}

}  // namespace kernlink
