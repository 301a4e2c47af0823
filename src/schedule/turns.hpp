#pragma once

#include <span>

#include "schedule/kernel.hpp"

namespace kernlink::ir {

/// For each of the tasks, which are in the program's order: whether it starts a block. No kernel has tasks of
/// two blocks.
std::vector<char> block_starts(std::span<const Kernel> tasks);

}  // namespace kernlink::ir
