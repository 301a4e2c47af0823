#include "programs/runtime/copies.hpp"
#include "programs/runtime/launches.hpp"

using namespace kernlink::runtime;

namespace {

/// A node's handle is its place in its graph, from 1, so that it also names the node of a copy.
cudaGraphNode_t node_handle(size_t place) { return reinterpret_cast<cudaGraphNode_t>(place); }

cudaError_t added(cudaGraphNode_t* node, cudaGraph_t graph, const std::function<Work()>& make) {
  return answered([&] {
    std::vector<Work>& nodes = Graphs::at(graph).nodes;
    require(node != nullptr);
    nodes.push_back(make());
    *node = node_handle(nodes.size());
  });
}

Work launching_of(const cudaKernelNodeParams* given) {
  const cudaKernelNodeParams& launch = result(given);
  require(launch.extra == nullptr, cudaErrorNotSupported);
  return launching(launch.func, {launch.gridDim, launch.blockDim, launch.sharedMemBytes, nullptr},
                   launch.kernelParams, false);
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
  return answered([&] {
    for (const Work& node : Graphs::at(graph).nodes) enqueue(stream, node);
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return answered([&] {
    const size_t all = Graphs::at(graph).nodes.size();
    for (size_t at = 0; nodes != nullptr && at < result(count); ++at)
      nodes[at] = node_handle(at < all ? at + 1 : 0);
    result(count) = nodes != nullptr ? std::min(*count, all) : all;
  });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* /*earlier*/, size_t /*count*/,
                                   const cudaKernelNodeParams* launch) {
  return added(node, graph, [&] { return launching_of(launch); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* /*earlier*/, size_t /*count*/,
                                   const cudaMemcpy3DParms* copy) {
  return added(node, graph,
               [copy, caller = __builtin_return_address(0)] { return copying(result(copy), caller); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* /*earlier*/, size_t /*count*/,
                                   const cudaMemsetParams* fill) {
  return added(node, graph, [fill, caller = __builtin_return_address(0)] {
    const auto& [to, pitch, value, size, width, height] = result(fill);
    return filling({to, pitch, width, height}, value, size, {width, height, 1}, caller);
  });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* /*earlier*/,
                                 size_t /*count*/, const cudaHostNodeParams* call) {
  return added(node, graph, [&]() -> Work { return [own = result(call)] { own.fn(own.userData); }; });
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
