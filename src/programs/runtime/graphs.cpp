#include "programs/runtime/conditions.hpp"
#include "programs/runtime/copies.hpp"
#include "programs/runtime/launches.hpp"
#include "programs/runtime/pools.hpp"

using namespace kernlink::runtime;

namespace {

/// A node's handle is its place in its graph, from 1, so that it also names the node of a copy.
cudaGraphNode_t node_handle(size_t place) { return reinterpret_cast<cudaGraphNode_t>(place); }

Work launching_of(const cudaKernelNodeParams* given) {
  const cudaKernelNodeParams& launch = result(given);
  require(launch.extra == nullptr, cudaErrorNotSupported);
  return launching(launch.func, {launch.gridDim, launch.blockDim, launch.sharedMemBytes, nullptr},
                   launch.kernelParams, false);
}

Work work_of(cudaGraphNodeParams& node, const void* caller) {
  switch (node.type) {
    case cudaGraphNodeTypeKernel: return launching_of(&node.kernel);
    case cudaGraphNodeTypeMemcpy: return copying(node.memcpy.copyParams, caller);
    case cudaGraphNodeTypeMemset: {
      const auto& [to, pitch, value, size, width, height] = node.memset;
      return filling({to, pitch, width, height}, value, size, {width, height, 1}, caller);
    }
    case cudaGraphNodeTypeHost: return [call = node.host] { call.fn(call.userData); };
    case cudaGraphNodeTypeGraph: return [child = Graphs::at(node.graph.graph)] { child.launch(nullptr); };
    case cudaGraphNodeTypeEmpty: return [] {};
    case cudaGraphNodeTypeMemAlloc: return allocating(node.alloc.dptr, node.alloc.bytesize, caller);
    case cudaGraphNodeTypeMemFree: return freeing(node.free.dptr, caller);
    case cudaGraphNodeTypeConditional: return conditional(node.conditional);
  }
  throw Refusal{cudaErrorInvalidValue};
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  return answered([&] { result(graph) = Graphs::add(std::make_unique<CUgraph_st>()); });
}
cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return answered([&] { result(clone) = Graphs::add(std::make_unique<CUgraph_st>(Graphs::at(graph))); });
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return answered([&] { Graphs::erase(graph); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  return answered([&] { Graphs::at(graph).launch(stream); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return answered([&] {
    const size_t all = Graphs::at(graph).nodes.size();
    for (size_t at = 0; nodes != nullptr && at < result(count); ++at)
      nodes[at] = node_handle(at < all ? at + 1 : 0);
    result(count) = nodes != nullptr ? std::min(*count, all) : all;
  });
}

cudaError_t __kl_add_node(cudaGraphNode_t* node, cudaGraph_t graph, cudaGraphNodeParams* what) {
  const void* caller = __builtin_return_address(0);
  return answered([&] {
    std::vector<Work>& nodes = Graphs::at(graph).nodes;
    require(node != nullptr);
    nodes.push_back(work_of(result(what), caller));
    *node = node_handle(nodes.size());
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t ready, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* outcome) {
  return answered([&] {
    const bool is_alike = Graphs::at(ready).nodes.size() == Graphs::at(graph).nodes.size();
    result(outcome) = {is_alike ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged};
    require(is_alike, cudaErrorGraphExecUpdateFailure);
    *ready = *graph;
  });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* launch) {
  return answered([&] {
    std::vector<Work>& nodes = Graphs::at(graph).nodes;
    const size_t place = reinterpret_cast<size_t>(node) - 1;
    require(place < nodes.size());
    nodes[place] = launching_of(launch);
  });
}
