#pragma once

#include <string>
#include <string_view>

namespace kernlink::cpu {

/// `source` with C++ in place of each `asm` statement whose PTX is known. Every line keeps its number. Other
/// statements, the host's own among them, are left to the compiler.
///
///   before: asm("popc.b32 %0, %1;" : "=r"(n) : "r"(x))
///   after:  ({ word0, word1 = x; word0 = __popcll(word1); n = word0; })
std::string with_ptx_translated(std::string_view source);

}  // namespace kernlink::cpu
