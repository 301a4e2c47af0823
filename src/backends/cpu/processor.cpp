#include "backends/cpu/processor.hpp"

#if __has_include(<gnu/libc-version.h>)
#include <gnu/libc-version.h>
#endif

#include <dlfcn.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/text.hpp"

namespace kernlink::cpu {

Processor this_processor() {
  Processor processor{.model = "CPU"};
  std::ifstream file("/proc/cpuinfo");
  // The first core stands for all, and reading the rest is slow where there are many.
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::size_t colon = line.find(':');
    const std::string_view key = trimmed(std::string_view(line).substr(0, colon));
    const std::string_view value = trimmed(std::string_view(line).substr(colon + 1));
    if (key == "model name") processor.model = value;
    if (key == "vendor_id") processor.vendor = value;
    if (key == "cpu family" || key == "model" || key == "flags" || key == "Features" ||
        key == "CPU implementer" || key == "CPU part") {
      processor.features.append(value).append(" ");
    }
  }
  return processor;
}

int vector_math_bytes() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return 64;
  if (__builtin_cpu_supports("avx2")) return 32;
#endif
  return 16;
}

const std::string& vector_math_library() {
  static const std::string* const path = [] {
    std::filesystem::path found;
#if defined(__x86_64__) && defined(__GLIBC__)
    // The version's text lies in the C library itself, which libmvec is beside.
    if (Dl_info library; dladdr(gnu_get_libc_version(), &library) != 0) {
      found = std::filesystem::path(library.dli_fname).replace_filename("libmvec.so.1");
    }
#endif
    std::error_code ignored;
    return new std::string(exists(found, ignored) ? found.string() : "");
  }();
  return *path;
}

int vector_math_level() {
#ifdef __GLIBC__
  if (!vector_math_library().empty()) return strverscmp(gnu_get_libc_version(), "2.35") >= 0 ? 2 : 1;
#endif
  return 0;
}

}  // namespace kernlink::cpu
