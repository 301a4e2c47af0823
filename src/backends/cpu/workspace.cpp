#include "backends/cpu/workspace.hpp"

#include <array>
#include <cstdlib>
#include <fstream>
#include <utility>
#include <vector>

#include "backends/cpu/descriptor.hpp"
#include "base/embedded.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/settings.hpp"
#include "base/shape.hpp"

namespace kernlink::cpu {
namespace {

constexpr std::string_view embedded_folder = "backends/cpu/";

/// Each header that a source may name, and the file in `headers/` that stands in for it. With none, the
/// prelude has all that it would declare.
constexpr auto stand_ins = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"cuda_fp16.h", "half2"},
    {"math.h", "math"},
    {"cmath", "math"},
    {"stdint.h", "stdint"},
    {"cstdint", "stdint"},
    {"float.h", "limits"},
    {"cfloat", "limits"},
    {"limits.h", "limits"},
    {"climits", "limits"},
    {"stddef.h", "library"},
    {"cstddef", "library"},
    {"stdio.h", "library"},
    {"cstdio", "library"},
    {"stdlib.h", "library"},
    {"cstdlib", "library"},
    {"string.h", "library"},
    {"cstring", "library"},
    {"assert.h", ""},
    {"cassert", ""},
    {"cuda.h", ""},
    {"cuda_runtime.h", ""},
    {"cuda_runtime_api.h", ""},
    {"device_launch_parameters.h", ""},
    {"device_functions.h", ""},
    {"vector_types.h", ""},
    {"vector_functions.h", ""},
});

std::vector<std::pair<std::string, std::string>> header_files() {
  std::vector<std::pair<std::string, std::string>> files;
  for (const EmbeddedFile& file : embedded_files()) {
    if (!file.path.starts_with(embedded_folder)) continue;
    // The pragma silences warnings.
    files.emplace_back(file.path.substr(embedded_folder.size()),
                       fmt::format("#pragma GCC system_header\n#line 1\n{}", file.text));
  }
  for (const auto& [name, file] : stand_ins) {
    files.emplace_back(fmt::format("include/{}", name),
                       file.empty() ? "" : fmt::format("#include \"../headers/{}.cuh\"\n", file));
  }
  return files;
}

}  // namespace

Workspace::Workspace() {
  const std::filesystem::path parent = settings::variable("TMPDIR").value_or("/tmp");
  std::string pattern = absolute(parent) / "kernlink-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    const int code = errno;
    fail_system(fmt::format("make a folder for the compiler in {} (TMPDIR names another)", parent.string()),
                code);
  }
  folder_ = pattern;
  std::error_code ignored;
  try {
    for (const char* name : {"language", "headers", "include"}) create_directory(folder_ / name, ignored);
    for (const auto& [name, contents] : header_files()) write(name, contents);
  } catch (...) {
    remove_all(folder_, ignored);
    throw;
  }
}

Workspace::~Workspace() {
  std::error_code ignored;
  remove_all(folder_, ignored);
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

std::string Workspace::headers_digest() {
  std::string all(embedded_file("device/signature_probe.cuh"));
  for (const auto& [name, contents] : header_files()) all.append(name).append(contents);
  return digest(all);
}

}  // namespace kernlink::cpu
