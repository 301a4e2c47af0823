// Graphs that allocate, branch and are updated; pools; and memory that two processes share.
#include <sys/wait.h>
#include <unistd.h>

#include "expect.h"

__global__ void add(int* value, int more) { *value += more; }
__global__ void halve(int* value, cudaGraphConditionalHandle again) {
  cudaGraphSetConditional(again, (*value /= 2) > 10);
}

int value_at(const int* place) {
  int value = 0;
  OK(cudaMemcpy(&value, place, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

cudaGraph_t adding(cudaStream_t stream, int* total, int more, int times) {
  cudaGraph_t graph;
  int* scratch;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&scratch, sizeof(int), stream));
  OK(cudaMemcpyAsync(scratch, total, sizeof(int), cudaMemcpyDeviceToDevice, stream));
  while (times-- > 0) add<<<1, 1, 0, stream>>>(scratch, more);
  OK(cudaMemcpyAsync(total, scratch, sizeof(int), cudaMemcpyDeviceToDevice, stream));
  OK(cudaFreeAsync(scratch, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

void updates(cudaStream_t stream, int* total) {
  cudaGraph_t graphs[] = {adding(stream, total, 1, 1), adding(stream, total, 100, 1),
                          adding(stream, total, 1, 2)};
  cudaGraphExec_t ready;
  cudaGraphExecUpdateResultInfo outcome;
  OK(cudaGraphInstantiate(&ready, graphs[0]));
  for (int round = 0; round < 3; ++round) OK(cudaGraphLaunch(ready, stream));
  OK(cudaGraphExecUpdate(ready, graphs[1], &outcome));
  OK(cudaGraphLaunch(ready, stream));
  GIVES(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(ready, graphs[2], &outcome));
  EXPECT(outcome.result == cudaGraphExecUpdateErrorTopologyChanged && value_at(total) == 103);
  cudaGetLastError();
  OK(cudaGraphExecDestroy(ready));
  for (const cudaGraph_t graph : graphs) OK(cudaGraphDestroy(graph));
}

void loops(cudaStream_t stream, int* total) {
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t ready;
  cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
  loop.conditional.type = cudaGraphCondTypeWhile, loop.conditional.size = 1;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
  OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
  OK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                   cudaStreamCaptureModeGlobal));
  halve<<<1, 1, 0, stream>>>(total, loop.conditional.handle);
  OK(cudaStreamEndCapture(stream, nullptr));
  OK(cudaGraphInstantiate(&ready, graph));
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphLaunch(ready, stream));
  EXPECT(value_at(total) == 6);
  OK(cudaGraphLaunch(ready, stream));
  EXPECT(value_at(total) == 3);
  OK(cudaGraphExecDestroy(ready));
}

void pools(cudaStream_t stream) {
  cudaMemPool_t pool;
  char* bytes;
  unsigned long long threshold = 1 << 20, found = 0;
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &found));
  EXPECT(found == threshold);
  OK(cudaMallocFromPoolAsync(&bytes, 4096, pool, stream));
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &found));
  EXPECT(found == 4096);
  OK(cudaFreeAsync(bytes, stream));
}

int add_in_child(int from_parent) {
  cudaIpcMemHandle_t handle;
  void* total;
  EXPECT(read(from_parent, &handle, sizeof handle) == sizeof handle);
  OK(cudaIpcOpenMemHandle(&total, handle, cudaIpcMemLazyEnablePeerAccess));
  cudaLaunchConfig_t how = {1, 1};
  OK(cudaLaunchKernelEx(&how, add, static_cast<int*>(total), 'A'));
  OK(cudaDeviceSynchronize());
  OK(cudaIpcCloseMemHandle(total));
  return failures;
}

int main() {
  int ends[2], status = 1, *total;
  EXPECT(pipe(ends) == 0);
  if (fork() == 0) return close(ends[1]), add_in_child(ends[0]);
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  OK(cudaMalloc(&total, sizeof(int)));
  OK(cudaMemset(total, 0, sizeof(int)));
  updates(stream, total);
  loops(stream, total);
  pools(stream);

  cudaIpcMemHandle_t handle;
  OK(cudaIpcGetMemHandle(&handle, total));
  EXPECT(write(ends[1], &handle, sizeof handle) == sizeof handle);
  wait(&status);
  EXPECT(status == 0 && value_at(total) == 3 + 'A');
  OK(cudaFree(total));
  return verdict();
}
