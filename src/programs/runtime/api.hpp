#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>

// The declarations that programs are compiled with. Each needs those before it.
// clang-format off
#include "backends/cpu/language/vector_types.cuh"
#include "backends/cpu/language/texture_types.cuh"
#define __KL_ERRORS "programs/headers/errors.cuh"
#include "programs/headers/attributes.cuh"
#include "programs/headers/types.cuh"
#include "programs/headers/calls.cuh"
#include "programs/headers/driver_calls.cuh"
#include "programs/headers/launching.cuh"
// clang-format on

// How CUDA's runtime, as the programs of `kernlink cc` call it, answers and fails. Any thread may call it.
namespace kernlink::runtime {

/// Thrown to end a call with an error.
struct Refusal {
  cudaError_t code;
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw Refusal{otherwise};
}

/// Where a call is to put a result.
template <class T>
T& result(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// Runs a call's `work`, and gives its error, which is then also the thread's last. After a kernel's fault it
/// gives that instead.
cudaError_t answered(const std::function<void()>& work) noexcept;
/// The same for a call that only asks about the device, which works after a fault too.
cudaError_t answered_anyway(const std::function<void()>& work) noexcept;

/// Notes a kernel's fault. As on a GPU, the launch itself does not report it, and every later call does.
void make_sticky(cudaError_t code);
void forget_sticky_error();

/// Prints a line on standard error, since an error's code cannot say what went wrong where.
void tell(const std::string& message);

}  // namespace kernlink::runtime

/// The body of a call whose statements use `caller`, the address that it returns to.
#define KERNLINK_ANSWER(...)                              \
  const void* const caller = __builtin_return_address(0); \
  return answered([&] { __VA_ARGS__; })
