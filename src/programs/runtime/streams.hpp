#pragma once

#include <vector>

#include "programs/runtime/handles.hpp"

// A stream's work is done in the call that queues it, which keeps every order that CUDA promises.
namespace kernlink::runtime {

using Work = std::function<void()>;

/// Does `work` now, or adds it to the graph that `stream` is capturing. Throws Refusal.
void enqueue(cudaStream_t stream, Work work);
/// Throws Refusal for a stream that is none.
bool is_capturing(cudaStream_t stream);

}  // namespace kernlink::runtime

/// A node comes after all that it depends on, so they run in this order.
struct CUgraph_st {
  std::vector<kernlink::runtime::Work> nodes;
  /// What each launch does first.
  std::vector<kernlink::runtime::Work> preparations;

  void launch(cudaStream_t stream) const {
    for (const auto* list : {&preparations, &nodes}) {
      for (const kernlink::runtime::Work& work : *list) kernlink::runtime::enqueue(stream, work);
    }
  }
};

namespace kernlink::runtime {
using Graphs = Handles<CUgraph_st, cudaErrorInvalidValue>;
}
