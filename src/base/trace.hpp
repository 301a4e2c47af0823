#pragma once

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <string_view>

#include "base/settings.hpp"

namespace kernlink {

/// Runs `work`. Under KERNLINK_TRACE it also prints `describe()` and the time taken on stderr.
template <class Describe, class Work>
void traced(std::string_view device, const Describe& describe, const Work& work) {
  if (!settings::trace()) {
    work();
    return;
  }
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  std::fputs(fmt::format("kernlink: {} {:9.3f} ms  {}\n", device, time.count(), describe()).c_str(), stderr);
}

}  // namespace kernlink
