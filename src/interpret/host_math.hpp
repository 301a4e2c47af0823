#pragma once

#include <cmath>

#include "interpret/host_loops.hpp"

// The mathematical functions as the built-ins of `cpu` have them. Those call routines for whole vectors,
// whose last bits differ from the C library's.
namespace kernlink::host_math {

/// Says whom to ask for those routines.
void use_routines_of(Backend& backend);
VectorRoutine routine_for(std::string_view name, DType type);

/// A `HostLoop::Function` for a routine of so many operands.
HostLoop::Function vector_loop(DType type, int arity);

template <class Real, class... Reals>
Real through(const VectorRoutine& routine, Real first, Reals... others) {
  Real result;
  vector_loop(dtype_of<Real>, 1 + sizeof...(others))({&result, {&first, &others...}, 1}, routine);
  return result;
}

// As in a kernel, the result is a float only if every argument is one.
#define KERNLINK_MATH(name)                                                                   \
  template <class... Numbers>                                                                 \
  [[gnu::noinline]] auto name(Numbers... x) {                                                 \
    using Real = std::conditional_t<(std::is_same_v<Numbers, float> && ...), float, double>;  \
    static const VectorRoutine routine = routine_for(#name, dtype_of<Real>);                  \
    return routine.address != nullptr ? through(routine, Real(x)...) : std::name(Real(x)...); \
  }
KERNLINK_MATH(acos)
KERNLINK_MATH(acosh)
KERNLINK_MATH(asin)
KERNLINK_MATH(asinh)
KERNLINK_MATH(atan)
KERNLINK_MATH(atan2)
KERNLINK_MATH(atanh)
KERNLINK_MATH(cbrt)
KERNLINK_MATH(cos)
KERNLINK_MATH(cosh)
KERNLINK_MATH(erf)
KERNLINK_MATH(erfc)
KERNLINK_MATH(exp)
KERNLINK_MATH(exp2)
KERNLINK_MATH(expm1)
KERNLINK_MATH(hypot)
KERNLINK_MATH(log)
KERNLINK_MATH(log10)
KERNLINK_MATH(log1p)
KERNLINK_MATH(log2)
KERNLINK_MATH(pow)
KERNLINK_MATH(sin)
KERNLINK_MATH(sinh)
KERNLINK_MATH(tan)
KERNLINK_MATH(tanh)
#undef KERNLINK_MATH

// These are exact, so any library's will do.
using std::ceil, std::copysign, std::fabs, std::floor, std::fmax, std::fmin, std::fmod, std::ldexp,
    std::nextafter, std::rint, std::sqrt, std::trunc;

}  // namespace kernlink::host_math
