#include <fmt/core.h>

#include <atomic>
#include <cstdio>

#include "programs/runtime/api.hpp"

namespace kernlink::runtime {
namespace {

std::atomic<cudaError_t> sticky_error = cudaSuccess;
thread_local cudaError_t last_error = cudaSuccess;

}  // namespace

cudaError_t answered_anyway(const std::function<void()>& work) noexcept {
  try {
    work();
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    return last_error = refusal.code;
  } catch (const std::bad_alloc&) {
    return last_error = cudaErrorMemoryAllocation;
  } catch (const std::exception& error) {
    tell(error.what());
    return last_error = cudaErrorUnknown;
  }
}

cudaError_t answered(const std::function<void()>& work) noexcept {
  if (const cudaError_t sticky = sticky_error; sticky != cudaSuccess) return last_error = sticky;
  return answered_anyway(work);
}

void make_sticky(cudaError_t code) { sticky_error = code; }
void forget_sticky_error() { sticky_error = last_error = cudaSuccess; }

void tell(const std::string& message) {
  std::fflush(stdout);
  fmt::print(stderr, "kernlink: {}\n", message);
}

}  // namespace kernlink::runtime

cudaError_t cudaPeekAtLastError() { return kernlink::runtime::last_error; }
cudaError_t cudaGetLastError() { return std::exchange(kernlink::runtime::last_error, cudaSuccess); }

cudaError_t __kl_restore_last_error(cudaError_t error) { return kernlink::runtime::last_error = error; }

const char* cudaGetErrorName(cudaError_t error) {
#define __KL_ERROR(name, code, text) \
  if (error == (code)) return "cuda" #name;
#include __KL_ERRORS
#undef __KL_ERROR
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
#define __KL_ERROR(name, code, text) \
  if (error == (code)) return text;
#include __KL_ERRORS
#undef __KL_ERROR
  return "unrecognized error code";
}
