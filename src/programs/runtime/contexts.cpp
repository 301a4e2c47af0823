#include "programs/runtime/contexts.hpp"

#include <vector>

#include "programs/runtime/allocations.hpp"
#include "programs/runtime/handles.hpp"

struct CUctx_st {};

namespace kernlink::runtime {
namespace {

using Contexts = Handles<CUctx_st, cudaErrorDeviceUninitialized>;

/// The contexts below the top one. A vector would be gone before the destructors of static objects allocate.
struct Pushed {
  CUcontext context;
  Pushed* below;
};
thread_local CUcontext top = nullptr;
thread_local Pushed* pushed = nullptr;

CUcontext primary_context() {
  static CUctx_st* const primary = Contexts::add(std::make_unique<CUctx_st>());
  return primary;
}

void push(CUcontext context) {
  if (top != nullptr) pushed = new Pushed{top, pushed};
  top = context;
}

CUcontext pop() {
  const std::unique_ptr<Pushed> next(pushed);
  pushed = next ? next->below : nullptr;
  return std::exchange(top, next ? next->context : nullptr);
}

}  // namespace

CUcontext current_context() { return top; }

}  // namespace kernlink::runtime

using namespace kernlink::runtime;

cudaError_t __kl_create_context(CUcontext* context, CUcontext* primary) {
  return answered([&] {
    if (primary != nullptr) {
      *primary = primary_context();
    } else {
      require(context != nullptr);
      push(*context = Contexts::add(std::make_unique<CUctx_st>()));
    }
  });
}

cudaError_t __kl_destroy_context(CUcontext context) {
  return answered_anyway([&] {
    require(context != primary_context(), cudaErrorDeviceUninitialized);
    Contexts::erase(context);
    release_all(context);
    if (top == context) pop();
    forget_sticky_error();
  });
}

cudaError_t __kl_push_context(CUcontext context) {
  return answered_anyway([&] { push(&Contexts::at(context)); });
}

cudaError_t __kl_pop_context(CUcontext* context) {
  return answered_anyway([&] {
    require(top != nullptr, cudaErrorDeviceUninitialized);
    CUctx_st* const popped = pop();
    if (context != nullptr) *context = popped;
  });
}

cudaError_t __kl_set_context(CUcontext context) {
  return answered_anyway([&] { context != nullptr ? void(top = &Contexts::at(context)) : void(pop()); });
}

cudaError_t __kl_get_context(CUcontext* context) {
  // The runtime makes the primary context current as soon as it is used.
  return answered_anyway(
      [&] { result(context) = top != nullptr || allocated_bytes() == 0 ? top : primary_context(); });
}
