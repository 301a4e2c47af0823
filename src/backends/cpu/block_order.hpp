#pragma once

#include <string>
#include <string_view>

namespace kernlink::cpu {

/// Rewrites the x86-64 assembly of a kernel in lockstep, so that the address from which a basic block calls
/// its hook tells how far through the function that block is. `Progress` compares lanes by those addresses.
///
/// The calls move to the end of their function, in this order: a block comes after all that can lead to it,
/// the blocks of a loop stay together, and the one that starts each round of a loop comes last of them.
/// A compiler's own layout is not enough. In `while (true) { ...; if (first) store(); }` the other lanes jump
/// straight back to the top, and would seem to be behind the lane that has yet to store.
std::string with_ordered_hooks(std::string_view assembly);

}  // namespace kernlink::cpu
