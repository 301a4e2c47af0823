#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <string_view>

#include "kernlink/error.hpp"

namespace kl = kernlink;

namespace cli {

inline constexpr int failure_status = 1;
/// For an ArgumentError, whether the library's or the program's own.
inline constexpr int usage_status = 2;

template <class... Arguments>
[[noreturn]] void wrong_usage(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw kl::ArgumentError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

inline void report(std::string_view message) {
  std::fputs(fmt::format("kernlink: {}\n", message).c_str(), stderr);
}

}  // namespace cli
