#include "programs/runtime/conditions.hpp"

#include <atomic>

namespace kernlink::runtime {
namespace {

using Condition = std::atomic<unsigned>;
using Conditions = Handles<Condition, cudaErrorInvalidValue>;

/// The handles of objects that a graph owns, which go with its last copy.
template <class T, class Table>
class Owned {
 public:
  explicit Owned(unsigned count) {
    while (handles.size() < count) handles.push_back(Table::add(std::make_unique<T>()));
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    for (const T* handle : handles) Table::erase_if_there(handle);
  }

  std::vector<T*> handles;
};

Condition& condition_of(cudaGraphConditionalHandle handle) {
  return Conditions::at(reinterpret_cast<const void*>(handle));
}

}  // namespace

Work conditional(cudaConditionalNodeParams& node) {
  const cudaGraphConditionalNodeType type = node.type;
  require(node.size >= 1 && node.size <= (type == cudaGraphCondTypeSwitch ? 1 << 20
                                          : type == cudaGraphCondTypeIf   ? 2
                                                                          : 1));
  condition_of(node.handle);
  const auto bodies = std::make_shared<Owned<CUgraph_st, Graphs>>(node.size);
  node.phGraph_out = bodies->handles.data();
  return [bodies, type, handle = node.handle] {
    const Condition& value = condition_of(handle);
    const auto run_body = [&](size_t index) {
      if (index < bodies->handles.size()) Graphs::at(bodies->handles[index]).launch(nullptr);
    };
    if (type == cudaGraphCondTypeSwitch) run_body(value);
    if (type == cudaGraphCondTypeIf) run_body(value != 0 ? 0 : 1);
    // A kernel that has failed would never end the loop.
    while (type == cudaGraphCondTypeWhile && value != 0 && cudaDeviceSynchronize() == cudaSuccess)
      run_body(0);
  };
}

}  // namespace kernlink::runtime

using namespace kernlink::runtime;

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned first, unsigned flags) {
  return answered([&] {
    const auto owned = std::make_shared<Owned<Condition, Conditions>>(1);
    result(handle) = reinterpret_cast<cudaGraphConditionalHandle>(owned->handles[0]);
    Graphs::at(graph).preparations.emplace_back([=] {
      if ((flags & cudaGraphCondAssignDefault) != 0) *owned->handles[0] = first;
    });
  });
}

void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value) {
  if (answered_anyway([&] { condition_of(handle) = value; }) != cudaSuccess)
    make_sticky(cudaErrorIllegalAddress);
}
