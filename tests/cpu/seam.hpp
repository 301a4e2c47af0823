#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "device/backend.hpp"
#include "support/support.hpp"

// Drives the cpu back end through the device seam, once with each compiler that is installed.
namespace seam {

using Subject = kl::CompileRequest::Subject;

/// The back end with KERNLINK_CXX set to `compiler`.
inline std::unique_ptr<kl::Backend> discover_with(const std::string& compiler) {
  struct Restore {
    const char* found = std::getenv("KERNLINK_CXX");
    const std::string before = found != nullptr ? found : "";
    ~Restore() { setenv("KERNLINK_CXX", before.c_str(), 1); }
  } const restore;
  setenv("KERNLINK_CXX", compiler.c_str(), 1);
  return std::move(kl::discover_cpu().backends.front());
}

template <class T>
kl::LaunchArgument argument(const T& value) {
  return kl::LaunchArgument::of_value(&value, sizeof value);
}
template <class T>
kl::LaunchArgument argument(const std::vector<T>& buffer) {
  return kl::LaunchArgument::of_buffer(reinterpret_cast<kl::Address>(buffer.data()));
}

template <class... Arguments>
void launch(kl::Module& module, const kl::Geometry& geometry, const Arguments&... arguments) {
  const std::array<kl::LaunchArgument, sizeof...(Arguments)> all{argument(arguments)...};
  module.launch(geometry, all);
}

inline kl::Geometry line(std::int64_t blocks, std::int64_t threads) {
  return {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}};
}

class CompilerTest : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    try {
      backend = discover_with(GetParam());
    } catch (const kl::DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static kl::CompileRequest request(const std::string& source, const std::string& entry = "k",
                                    Subject subject = Subject::kernel) {
    return {.subject = subject, .source = "#line 1 \"user.cu\"\n" + source, .entry = entry};
  }

  std::unique_ptr<kl::Module> load(const kl::CompileRequest& request) {
    return backend->load(request, backend->compile(request), request.entry);
  }

  std::unique_ptr<kl::Backend> backend;
};

}  // namespace seam

#define FOR_EACH_COMPILER(Suite)                                       \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("g++", "clang++"), \
                           [](const auto& each) { return each.index == 0 ? "gcc" : "clang"; })
