// Streams, events and captured graphs.
#include "recorder/dry_run/runtime/runtime.h"

namespace gpurr::dry_run {

GPURR_RUNTIME cudaError_t cudaStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return serve([&] { return cuStreamCreateWithPriority(&required(stream), flags, priority); });
}

GPURR_RUNTIME cudaError_t cudaStreamCreateWithFlags(CUstream* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
GPURR_RUNTIME cudaError_t cudaStreamCreate(CUstream* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}
GPURR_RUNTIME cudaError_t cudaStreamDestroy(CUstream stream) {
  return serve([&] { return cuStreamDestroy(stream); });
}
GPURR_RUNTIME cudaError_t cudaStreamSynchronize(CUstream stream) {
  return serve([&] { return cuStreamSynchronize(resolved(stream)); });
}
GPURR_RUNTIME cudaError_t cudaStreamQuery(CUstream stream) {
  return serve([&] { return cuStreamQuery(resolved(stream)); });
}

GPURR_RUNTIME cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return serve([&] { return cuCtxGetStreamPriorityRange(least, greatest); });
}

GPURR_RUNTIME cudaError_t cudaStreamGetPriority(CUstream stream, int* priority) {
  return serve([&] { return cuStreamGetPriority(resolved(stream), &required(priority)); });
}

GPURR_RUNTIME cudaError_t cudaStreamGetFlags(CUstream stream, unsigned* flags) {
  return serve([&] { return cuStreamGetFlags(resolved(stream), &required(flags)); });
}

GPURR_RUNTIME cudaError_t cudaStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return serve([&] { return cuStreamWaitEvent(resolved(stream), event, flags); });
}

GPURR_RUNTIME cudaError_t cudaLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return serve([&] { return cuLaunchHostFunc(resolved(stream), function, data); });
}

GPURR_RUNTIME cudaError_t cudaEventCreateWithFlags(CUevent* event, unsigned flags) {
  return serve([&] { return cuEventCreate(&required(event), flags); });
}
GPURR_RUNTIME cudaError_t cudaEventCreate(CUevent* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }
GPURR_RUNTIME cudaError_t cudaEventDestroy(CUevent event) {
  return serve([&] { return cuEventDestroy(event); });
}
GPURR_RUNTIME cudaError_t cudaEventRecord(CUevent event, CUstream stream) {
  return serve([&] { return cuEventRecord(event, resolved(stream)); });
}
// Its flags matter only in a capture, which takes no events here.
GPURR_RUNTIME cudaError_t cudaEventRecordWithFlags(CUevent event, CUstream stream) {
  return cudaEventRecord(event, stream);
}
GPURR_RUNTIME cudaError_t cudaEventSynchronize(CUevent event) {
  return serve([&] { return cuEventSynchronize(event); });
}
GPURR_RUNTIME cudaError_t cudaEventQuery(CUevent event) {
  return serve([&] { return cuEventQuery(event); });
}

GPURR_RUNTIME cudaError_t cudaEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return serve([&] { return cuEventElapsedTime(&required(milliseconds), start, end); });
}

GPURR_RUNTIME cudaError_t cudaStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return serve([&] { return cuStreamBeginCapture(resolved(stream), mode); });
}

GPURR_RUNTIME cudaError_t cudaStreamEndCapture(CUstream stream, CUgraph* graph) {
  return serve([&] { return cuStreamEndCapture(resolved(stream), &required(graph)); });
}

GPURR_RUNTIME cudaError_t cudaStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return serve([&] { return cuStreamIsCapturing(resolved(stream), &required(status)); });
}

GPURR_RUNTIME cudaError_t cudaGraphInstantiate(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  return serve([&] { return cuGraphInstantiate(&required(executable), graph, flags); });
}

GPURR_RUNTIME cudaError_t cudaGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                                        unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

GPURR_RUNTIME cudaError_t cudaGraphExecUpdate(CUgraphExec executable, CUgraph graph,
                                              CUgraphExecUpdateResultInfo* result) {
  return serve([&] { return cuGraphExecUpdate(executable, graph, result); });
}

GPURR_RUNTIME cudaError_t cudaGraphUpload(CUgraphExec executable, CUstream stream) {
  return serve([&] { return cuGraphUpload(executable, resolved(stream)); });
}
GPURR_RUNTIME cudaError_t cudaGraphLaunch(CUgraphExec executable, CUstream stream) {
  return serve([&] { return cuGraphLaunch(executable, resolved(stream)); });
}
GPURR_RUNTIME cudaError_t cudaGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return serve([&] { return cuGraphGetNodes(graph, nodes, &required(count)); });
}
GPURR_RUNTIME cudaError_t cudaGraphExecDestroy(CUgraphExec executable) {
  return serve([&] { return cuGraphExecDestroy(executable); });
}
GPURR_RUNTIME cudaError_t cudaGraphDestroy(CUgraph graph) {
  return serve([&] { return cuGraphDestroy(graph); });
}

}  // namespace gpurr::dry_run
