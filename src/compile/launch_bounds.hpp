#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compile/macros.hpp"

// The host's compiler has no `__launch_bounds__`, so those of the wanted kernel become `__KL_BOUNDS`, which
// leaves their value in its output. Whichever conditions and macros they stand under then choose as they
// would.
namespace kernlink {

/// The words of one file that can give a kernel its bounds.
struct LaunchBounds {
  /// Each is `__launch_bounds__` itself.
  std::vector<std::string_view> direct;
  /// Each is a use of a macro that leads to it, with its arguments.
  std::vector<std::string_view> through_macros;
};

LaunchBounds find_launch_bounds(const std::vector<Token>& tokens, const Macros& macros,
                                std::string_view kernel);

}  // namespace kernlink
