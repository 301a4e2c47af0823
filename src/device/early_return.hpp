#pragma once

#include <string_view>

namespace kernlink {

/// The name of a last parameter that the library may add to an OpenCL kernel. It is no part of the kernel's
/// signature: the back end passes an `int`, in which the kernel stores the line of a `return` that only some
/// of a group took ahead of a barrier.
inline constexpr std::string_view early_return_parameter = "__kl_early_return";

}  // namespace kernlink
