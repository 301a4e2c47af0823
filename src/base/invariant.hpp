#pragma once

#include <source_location>

#include "base/error.hpp"

namespace kernlink {

/// States what the code that follows relies on. It costs one branch, so it is checked in every build.
inline void invariant(bool holds, const char* claim,
                      std::source_location at = std::source_location::current()) {
  if (!holds) [[unlikely]]
    fail<Error>("this is a bug in Kernlink, which expected that {} (in {})", claim, at.function_name());
}

}  // namespace kernlink
