#pragma once

#include <vector>

#include "programs/runtime/handles.hpp"

// A stream's work is done in the call that queues it, which keeps every order that CUDA promises.
namespace kernlink::runtime {

using Work = std::function<void()>;

/// Does `work` now, or adds it to the graph that `stream` is capturing. Throws Refusal.
void enqueue(cudaStream_t stream, Work work);
/// For a call that a graph cannot hold. Throws Refusal, also for a stream that is none.
void require_no_capture(cudaStream_t stream);

}  // namespace kernlink::runtime

/// A node comes after all that it depends on, so they run in this order.
struct CUgraph_st {
  std::vector<kernlink::runtime::Work> nodes;
};

namespace kernlink::runtime {
using Graphs = Handles<CUgraph_st, cudaErrorInvalidValue>;
}
