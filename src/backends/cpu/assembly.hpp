#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "device/elf.hpp"

// What a kernel needs that cannot be said in C++.
namespace kernlink::cpu {

/// As much as a block can have on Hopper.
inline constexpr std::int64_t shared_memory_bytes = 227 << 10;

/// Makes two changes to the x86-64 assembly of a user's kernel. No division traps: x / 0 has all bits set,
/// and INT_MIN / -1 wraps. And the masked accesses that a kernel's guard turns into are prefetched, since the
/// processor follows a stream of those much less well than one of plain ones.
/// With `unaligned`, no vector access needs alignment, so that a misaligned one cannot end the process.
std::string adapt_kernel(std::string_view assembly, bool unaligned);

/// The value of this symbol is the kernel's `__launch_bounds__`.
inline constexpr std::string_view block_limit_symbol = "__kl_block_limit";
/// Defines it, if `object` has bounds.
std::string block_limit(const ElfFile& object);

/// Defines the sanitizer's handlers of conversions and shifts that `symbols` lack, as jumps to its `Hooks`.
/// As C++ in the prelude they would add to the time of every compile.
std::string range_handlers(std::span<const Symbol> symbols);

/// Defines each `extern __shared__` array that `symbols` lack, all at one address. Empty if there is none.
std::string dynamic_shared_memory(std::span<const Symbol> symbols, int alignment);

/// Defines each scalar or narrow mathematical function that `object` uses as a call of libmvec's routine for
/// vectors of `vector_bytes`. Each width has its own algorithm, so without this a result would depend on
/// whether its element fell in a loop's body or its remainder.
std::string uniform_math(const ElfFile& object, int vector_bytes);

/// The name of the routine that such a function then calls. Empty if libmvec has none.
std::string vector_routine_name(std::string_view function, int element_bytes, int vector_bytes);

}  // namespace kernlink::cpu
