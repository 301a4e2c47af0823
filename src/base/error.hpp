#pragma once

#include <fmt/core.h>

#include "kernlink/error.hpp"

namespace kernlink {

/// Throws `E` with a formatted message. Out of line and cold, so that checks cost a hot path nothing.
template <class E = ArgumentError, class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Arguments...> format,
                                                 Arguments&&... arguments) {
  throw E(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace kernlink
