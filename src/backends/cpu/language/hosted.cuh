// What the device code of a whole program needs beside the rest.
#pragma once

#include "entry.cuh"

namespace __kl_cpu {

/// A kernel's body is a member of a local class, which g++ does not take as a template's argument.
template <class Body, class... Parameters>
void run_body(Parameters... arguments) {
  constexpr auto kernel = Body::__kl_address();
  kernel(arguments...);
}

template <class Body, class... Parameters>
constexpr __Entry __entry_of(void (*kernel)(Parameters...)) {
#ifdef __KL_LOCKSTEP
  return __entry<run_body<Body, Parameters...>, false>(kernel);
#else
  return __entry<run_body<Body, Parameters...>, true>(kernel);
#endif
}

}  // namespace __kl_cpu

extern "C" __attribute__((used)) __KL_UNSEEN void __kl_assert_fail(const char* assertion, const char* file,
                                                                   unsigned line, const char*) noexcept {
  __kl_cpu::__fault(assertion, file, line);
}

// nvcc only warns of a function that can end without its value.
__KL_HOOK void __ubsan_handle_missing_return(void* place) {
  const auto* end = static_cast<const __kl_cpu::Operation*>(place);
  __kl_cpu::__fault("a function ended without returning a value", end->file, -int(end->line));
}
