#pragma once

#include <vector>

#include "base/tokens.hpp"
#include "kernlink/kernel.hpp"

namespace kernlink {

/// `tokens`, which are of a source's headers and then from `main` on of the source, less the branches of
/// `#if` that no device compiles. A branch stays wherever that is in doubt, as for a macro that a compiler
/// may define.
std::vector<Token> without_dead_branches(const std::vector<Token>& tokens, const char* main,
                                         const KernelOptions& options);

}  // namespace kernlink
