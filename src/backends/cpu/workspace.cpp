#include "backends/cpu/workspace.hpp"

#include <array>
#include <cfenv>
#include <fstream>
#include <utility>
#include <vector>

#include "base/descriptor.hpp"
#include "base/embedded.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/shape.hpp"
#include "device/stand_ins.hpp"

namespace kernlink::cpu {
namespace {

constexpr std::string_view embedded_folder = "backends/cpu/language/";

const HeaderFiles& stand_ins() {
  static const auto* const files = new HeaderFiles(stand_in_headers(Workspace::own_headers()));
  return *files;
}

HeaderFiles header_files(bool with_stand_ins) {
  HeaderFiles files;
  const auto add = [&](std::string name, std::string_view text) {
    // The pragma silences warnings.
    files.emplace_back(std::move(name), fmt::format("#pragma GCC system_header\n#line 1\n{}", text));
  };
  for (const auto& [path, text] : embedded_files()) {
    if (path.starts_with(embedded_folder))
      add(fmt::format("language/{}", path.substr(embedded_folder.size())), text);
  }
  if (!with_stand_ins) return files;
  for (const auto& [name, text] : stand_ins()) add("include/" + name, text);
  return files;
}

}  // namespace

Workspace::Workspace(bool with_headers) {
  for (const auto& [name, contents] : header_files(with_headers)) {
    std::error_code ignored;
    create_directories((folder_.path() / name).parent_path(), ignored);
    write(name, contents);
  }
}

std::string Workspace::write(std::string_view name, std::string_view contents) const {
  std::string file = path(name);
  if (!(std::ofstream(file, std::ios::binary) << contents << std::flush)) {
    const int code = errno;
    fail_system("write " + file, code);
  }
  return file;
}

std::string Workspace::read(std::string_view name) const {
  try {
    return read_file(path(name), max_bytes);
  } catch (const FileError& error) {
    throw DeviceError(error.what());
  }
}

std::span<const StandIn> Workspace::own_headers() {
  static constexpr auto own = std::to_array<StandIn>({
      {"__kl_short_formats.h", "backends/cpu/headers/short_formats.cuh"},
      {"__kl_short_float.h", "backends/cpu/headers/short_float.cuh"},
      {"__kl_short_float_pair.h", "backends/cpu/headers/short_float_pair.cuh"},
      {"cuda_fp16.h", "backends/cpu/headers/half.cuh"},
      {"cuda_bf16.h", "backends/cpu/headers/bfloat16.cuh"},
      {"cuComplex.h", "backends/cpu/headers/complex.cuh"},
      {"math_constants.h", "backends/cpu/headers/constants.cuh"},
      {"cooperative_groups.h", "backends/cpu/headers/groups.cuh"},
      {"cooperative_groups/reduce.h cooperative_groups/scan.h cooperative_groups/memcpy_async.h",
       "backends/cpu/headers/collectives.cuh"},
      {"mma.h", "backends/cpu/headers/matrices.cuh"},
      {"cuda/atomic", "backends/cpu/headers/atomic.cuh"},
      {"cuda/barrier cuda/pipeline cuda_pipeline.h cuda_pipeline_primitives.h",
       "backends/cpu/headers/asynchronous.cuh"},
  });
  return own;
}

std::vector<std::string> Workspace::prelude_macros(int vector_math_level) {
  return {fmt::format("-D__KL_VECTOR_MATH={}", vector_math_level),
          fmt::format("-D__KL_NEAREST={}", FE_TONEAREST), fmt::format("-D__KL_TO_ZERO={}", FE_TOWARDZERO),
          fmt::format("-D__KL_UPWARD={}", FE_UPWARD), fmt::format("-D__KL_DOWNWARD={}", FE_DOWNWARD)};
}

bool Workspace::has_header(std::string_view name) {
  // These two of the system's own need nothing that the prelude declares otherwise.
  return kernlink::has_header(stand_ins(), name) || name == "type_traits" || name == "limits";
}

std::string Workspace::headers_digest() {
  std::string all(embedded_file("device/signature_probe.cuh"));
  for (const auto& [name, contents] : header_files(true)) all.append(name).append(contents);
  return digest(all);
}

}  // namespace kernlink::cpu
