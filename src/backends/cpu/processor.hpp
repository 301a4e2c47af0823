#pragma once

#include <string>

namespace kernlink::cpu {

#ifdef __x86_64__
inline constexpr bool is_x86 = true;
#else
inline constexpr bool is_x86 = false;
#endif

struct Processor {
  std::string model;
  std::string vendor;
  /// Everything that -march=native goes by.
  std::string features;
};

Processor this_processor();

/// The width of the widest routines in libmvec that this processor can run: 16, 32 or 64.
int vector_math_bytes();
/// The path of the libmvec that this process would load, or nothing. A compiler with its own system root, as
/// conda's has, would find an older one.
const std::string& vector_math_library();
/// What libmvec holds: 0 nothing, 1 sin, cos, exp, log and pow, 2 the functions that glibc 2.35 added too.
int vector_math_level();

}  // namespace kernlink::cpu
