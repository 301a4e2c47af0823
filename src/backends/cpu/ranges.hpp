#pragma once

#include <string_view>

#include "backends/cpu/language/interface.cuh"

// A GPU saturates a float that does not fit the integer it is converted to, and shifts every bit out when the
// count is too large. The host's compilers give other values and cannot be told to match, but they can call
// these first. Each stops the kernel with a Fault that names the line.
namespace kernlink::cpu {

/// A source that has this word is compiled without the checks.
inline constexpr std::string_view unchecked_ranges_macro = "KERNLINK_UNCHECKED_RANGES";

/// `value` holds the bits of the float.
void refuse_conversion(const __kl_cpu::Operation& conversion, long value);
void refuse_shift(const __kl_cpu::Operation& shift, long value, long count);

}  // namespace kernlink::cpu
