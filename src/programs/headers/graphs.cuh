// The part of <cuda_runtime.h> that is shorthand for the library's calls on graphs. Nodes run in the order in
// which they were added, so their dependencies are not needed. C can read it.
#pragma once

// clang-format off
__KL_AS(cudaGraphInstantiateWithFlags, (cudaGraphExec_t* __ready, cudaGraph_t __graph, unsigned long long __flags __KL_OR(0)),
        (__flags & cudaGraphInstantiateFlagDeviceLaunch) != 0 || __flags > 15
            ? cudaErrorNotSupported : cudaGraphClone(__ready, __graph))
__KL_AS(cudaGraphInstantiate, (cudaGraphExec_t* __ready, cudaGraph_t __graph, unsigned long long __flags __KL_OR(0)),
        cudaGraphInstantiateWithFlags(__ready, __graph, __flags))
__KL_AS(cudaGraphExecDestroy, (cudaGraphExec_t __graph), cudaGraphDestroy(__graph))
__KL_AS(cudaGraphUpload, (cudaGraphExec_t __graph, cudaStream_t __stream),
        __graph ? cudaStreamSynchronize(__stream) : cudaErrorInvalidValue)
__KL_AS(cudaDeviceGraphMemTrim, (int __device), cudaSetDevice(__device))

#define __KL_NODE cudaGraphNode_t* __node, cudaGraph_t __graph, const cudaGraphNode_t* __earlier, size_t __count
#define __KL_ADD_NODE(name, kind, parameters, before, after) \
  static __KL_INLINE cudaError_t cudaGraphAdd##name parameters { \
    cudaGraphNodeParams __what; \
    cudaError_t __error; \
    memset((void*)&__what, 0, sizeof __what); \
    __what.type = cudaGraphNodeType##kind; \
    before; \
    __error = __earlier || __count == 0 ? __kl_add_node(__node, __graph, &__what) : cudaErrorInvalidValue; \
    after; \
    return __error; \
  }
__KL_ADD_NODE(KernelNode, Kernel, (__KL_NODE, const cudaKernelNodeParams* __it), __what.kernel = *__it, )
__KL_ADD_NODE(MemcpyNode, Memcpy, (__KL_NODE, const cudaMemcpy3DParms* __it), __what.memcpy.copyParams = *__it, )
__KL_ADD_NODE(MemsetNode, Memset, (__KL_NODE, const cudaMemsetParams* __it), __what.memset = *__it, )
__KL_ADD_NODE(HostNode, Host, (__KL_NODE, const cudaHostNodeParams* __it), __what.host = *__it, )
__KL_ADD_NODE(ChildGraphNode, Graph, (__KL_NODE, cudaGraph_t __it), __what.graph.graph = __it, )
__KL_ADD_NODE(EmptyNode, Empty, (__KL_NODE), , )
__KL_ADD_NODE(MemAllocNode, MemAlloc, (__KL_NODE, cudaMemAllocNodeParams* __it), __what.alloc = *__it, *__it = __what.alloc)
__KL_ADD_NODE(MemFreeNode, MemFree, (__KL_NODE, void* __it), __what.free.dptr = __it, )
__KL_ADD_NODE(MemcpyNode1D, Memcpy, (__KL_NODE, void* __to, const void* __from, size_t __bytes, cudaMemcpyKind __kind),
              (__what.memcpy.copyParams.dstPtr = make_cudaPitchedPtr(__to, __bytes, __bytes, 1),
               __what.memcpy.copyParams.srcPtr = make_cudaPitchedPtr((void*)__from, __bytes, __bytes, 1),
               __what.memcpy.copyParams.extent = make_cudaExtent(__bytes, 1, 1), __what.memcpy.copyParams.kind = __kind), )
__KL_AS(cudaGraphAddNode, (cudaGraphNode_t* __node, cudaGraph_t __graph, const cudaGraphNode_t* __earlier,
                           const cudaGraphEdgeData* __edges, size_t __count, cudaGraphNodeParams* __what),
        !__edges && (__earlier || __count == 0) ? __kl_add_node(__node, __graph, __what) : cudaErrorInvalidValue)

__KL_AS(cudaStreamBeginCapture, (cudaStream_t __stream, cudaStreamCaptureMode __mode), (void)__mode, __kl_begin_capture(__stream, 0))
__KL_AS(cudaStreamBeginCaptureToGraph, (cudaStream_t __stream, cudaGraph_t __graph, const cudaGraphNode_t* __earlier,
                                        const cudaGraphEdgeData* __edges, size_t __count, cudaStreamCaptureMode __mode),
        (void)__mode, __graph && !__edges && (__earlier || __count == 0) ? __kl_begin_capture(__stream, __graph) : cudaErrorInvalidValue)
static __inline__ cudaError_t cudaStreamGetCaptureInfo(
    cudaStream_t __stream, cudaStreamCaptureStatus* __status, unsigned long long* __id __KL_OR(0), cudaGraph_t* __graph __KL_OR(0),
    const cudaGraphNode_t** __earlier __KL_OR(0), const cudaGraphEdgeData** __edges __KL_OR(0), size_t* __count __KL_OR(0)) {
  cudaGraph_t __own = 0;
  const cudaError_t __error = __kl_captured_graph(__stream, &__own);
  *__status = __own ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  if (__id) *__id = (size_t)__own;
  if (__graph) *__graph = __own;
  if (__earlier) *__earlier = 0;
  if (__edges) *__edges = 0;
  if (__count) *__count = 0;
  return __error;
}
__KL_AS(cudaStreamIsCapturing, (cudaStream_t __stream, cudaStreamCaptureStatus* __status),
        cudaStreamGetCaptureInfo(__stream, __status, 0, 0, 0, 0, 0))
static __inline__ cudaError_t cudaStreamUpdateCaptureDependencies(
    cudaStream_t __stream, cudaGraphNode_t* __earlier, const cudaGraphEdgeData* __edges, size_t __count, unsigned __flags __KL_OR(0)) {
  cudaGraph_t __own = 0;
  if (__edges || (!__earlier && __count > 0) || __flags > cudaStreamSetCaptureDependencies) return cudaErrorInvalidValue;
  return __kl_captured_graph(__stream, &__own) == cudaSuccess && __own ? cudaSuccess : cudaErrorIllegalState;
}

#ifdef __cplusplus
// These are the forms of CUDA 11.
__KL_AS(cudaGraphInstantiate, (cudaGraphExec_t* __ready, cudaGraph_t __graph, cudaGraphNode_t*, char*, size_t),
        cudaGraphClone(__ready, __graph))
inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t __ready, cudaGraph_t __graph, cudaGraphNode_t* __node,
                                       cudaGraphExecUpdateResult* __result) {
  cudaGraphExecUpdateResultInfo __outcome = {cudaGraphExecUpdateError, 0, 0};
  const cudaError_t __error = cudaGraphExecUpdate(__ready, __graph, &__outcome);
  if (__node) *__node = __outcome.errorNode;
  if (__result) *__result = __outcome.result;
  return __error;
}
#endif
// clang-format on
