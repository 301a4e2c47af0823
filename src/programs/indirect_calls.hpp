#pragma once

#include "programs/words.hpp"

namespace kernlink::programs {

/// Whether the user's code has a virtual `__device__` function, or takes the address of any such function. A
/// kernel may then call code that was compiled for another kernel, or for the host.
bool may_call_indirectly(const Words& words);

}  // namespace kernlink::programs
