#pragma once

#include <bit>
#include <cstdint>
#include <tuple>

#include "interpret/host_math.hpp"

// The dialect of built-in kernels, spelled for the library's own compiler, with the helpers that the table of
// functions calls.
namespace kernlink::host_math {

template <class T, int count>
struct alignas(count * sizeof(T)) Components {
  T x, y;
};
using float2 = Components<float, 2>;
using double2 = Components<double, 2>;
using uint2 = Components<std::uint32_t, 2>;
using uint4 = Components<std::uint32_t, 4>;
using kl_int64 = std::int64_t;
using kl_uint64 = std::uint64_t;

#define GROUP 1
#define HAS_FLOAT64 1
#define KL_UNROLL _Pragma("GCC unroll 32")
#define KL_FUNCTION inline
#define KL_OUTLINED [[gnu::noinline]] inline
#define KL_FLOAT_BITS(x) std::bit_cast<std::uint32_t>(x)
#define KL_BITS_FLOAT(x) std::bit_cast<float>(x)
#include "compile/types.kl"
#include "lower/integer_math.kl"

#define REAL float
#define COMPLEX float2
#define SUFFIXED(name) name##32
#define LITERAL(digits) digits##f
#define BY_PRECISION(of32, of64) of32
#include "interpret/host_helpers.def"

#define REAL double
#define COMPLEX double2
#define SUFFIXED(name) name##64
#define LITERAL(digits) digits
#define BY_PRECISION(of32, of64) of64
#include "interpret/host_helpers.def"

#include "lower/philox.kl"
#include "lower/samplers.kl"

/// An element as it lies in memory, and as it is computed on.
template <DType::Kind kind>
using Stored =
    std::tuple_element_t<static_cast<std::size_t>(kind),
                         std::tuple<kl_bool, kl_int8, kl_int16, kl_int32, kl_int64, kl_uint8, kl_uint16,
                                    kl_uint32, kl_uint64, kl_float16, float, double, float2, double2>>;
template <DType::Kind kind>
using Held = std::conditional_t<kind == DType::Kind::float16, float, Stored<kind>>;

}  // namespace kernlink::host_math
