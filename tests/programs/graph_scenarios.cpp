// Scenarios of CUDA graphs.

#include <cudaProfiler.h>

#include <algorithm>
#include <array>

#include "tests/programs/graph_building.h"
#include "tests/programs/scenarios.h"

namespace gpurr::test {
namespace {

CUgraph captureTwo(const Harness& cuda, CUdeviceptr data, uint32_t salt, CUstream stream) {
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  cuda.mix(data, data, salt, {.stream = stream});
  cuda.mix(data, data, salt + 1, {.stream = stream});
  CUgraph graph = nullptr;
  check(cuStreamEndCapture(stream, &graph));
  return graph;
}

// The graph is built and destroyed before the window. In it, the salts that run are 1, 2, 1, 2, then 7, 8 and 9.
void captured(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  CUstream stream = Harness::createStream();
  CUgraph graph = captureTwo(cuda, data, 1, stream);
  CUgraphExec executable = instantiate(graph);
  check(cuGraphDestroy(graph));

  check(cuProfilerStart());
  check(cuGraphLaunch(executable, stream));
  check(cuGraphLaunch(executable, stream));
  CUgraphExecUpdateResultInfo result{};
  check(cuGraphExecUpdate(executable, captureTwo(cuda, data, 7, stream), &result));
  check(cuGraphLaunch(executable, stream));
  cuda.mix(data, data, 9, {.stream = stream});
  check(cuStreamSynchronize(stream));
  Harness::print(data);
  check(cuProfilerStop());
}

// A fill, two branches of which one is a child graph, a join, and a download; launched before and after two changes.
void explicitNodes(const Harness& cuda) {
  const std::array buffers = {Harness::upload(1), Harness::upload(2), Harness::upload(3)};
  const auto [source, left, right] = buffers;
  CUgraph graph = emptyGraph();
  CUgraphNode filled = nullptr;
  const CUDA_MEMSET_NODE_PARAMS fill{source, 0, 5, 4, Harness::kCount / 2, 1};
  check(cuGraphAddMemsetNode(&filled, graph, nullptr, 0, &fill, cuda.context()));
  CUgraphNode first = MixNode(cuda, left, source, 1).addTo(graph, {filled});

  CUgraph child = emptyGraph();
  MixNode(cuda, right, source, 3).addTo(child, {MixNode(cuda, right, source, 2).addTo(child, {})});
  CUgraphNode second = nullptr;
  check(cuGraphAddChildGraphNode(&second, graph, &filled, 1, child));
  CUgraphNode joined = MixNode(cuda, left, right, 4).addTo(graph, {first, second});

  const CUDA_MEMCPY3D download{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                               .srcDevice = left,
                               .dstMemoryType = CU_MEMORYTYPE_HOST,
                               .dstHost = Harness::allocatePinned(),
                               .WidthInBytes = Harness::kBytes,
                               .Height = 1,
                               .Depth = 1};
  CUgraphNode copied = nullptr;
  check(cuGraphAddMemcpyNode(&copied, graph, &joined, 1, &download, cuda.context()));

  CUgraphExec executable = instantiate(graph);
  check(cuGraphLaunch(executable, nullptr));
  check(cuGraphExecKernelNodeSetParams(executable, joined, MixNode(cuda, left, right, 40).parameters()));
  check(cuGraphNodeSetEnabled(executable, first, 0));
  check(cuGraphLaunch(executable, nullptr));
  Harness::print(left);
}

// A graph of two branches is launched four times each: as it was made, after a change, and in another stream.
void relaunched(const Harness& cuda) {
  const CUdeviceptr left = Harness::upload(1);
  const CUdeviceptr right = Harness::upload(2);
  CUgraph graph = emptyGraph();
  CUgraphNode last = MixNode(cuda, left, left, 1).addTo(graph, {});
  for (uint32_t salt = 2; salt < 9; ++salt) last = MixNode(cuda, left, left, salt).addTo(graph, {last});
  last = MixNode(cuda, right, left, 10).addTo(graph, {last, MixNode(cuda, right, right, 9).addTo(graph, {})});
  CUgraphExec executable = instantiate(graph);
  const auto launchIn = [&](CUstream stream) {
    for (int turn = 0; turn < 4; ++turn) check(cuGraphLaunch(executable, stream));
    check(cuStreamSynchronize(stream));
  };
  launchIn(nullptr);
  check(cuGraphExecKernelNodeSetParams(executable, last, MixNode(cuda, right, left, 100).parameters()));
  launchIn(nullptr);
  launchIn(Harness::createStream());
  Harness::print(right);
}

// The window is asked for during a capture, which opening it would ruin.
void startsWhileCapturing(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  CUstream capturing = Harness::createStream();
  CUstream other = Harness::createStream();
  cuda.mix(data, data, 0, {.stream = other});
  check(cuProfilerStart());
  check(cuStreamBeginCapture(capturing, CU_STREAM_CAPTURE_MODE_RELAXED));
  cuda.mix(data, data, 1, {.stream = capturing});
  cuda.mix(data, data, 2, {.stream = other});
  CUgraph graph = nullptr;
  check(cuStreamEndCapture(capturing, &graph));
  check(cuGraphLaunch(instantiate(graph), other));
  check(cuStreamSynchronize(other));
  Harness::print(data);
}

// Kernels that fill any partition, all in stream 1 but the last.
void wide(const Harness& cuda, bool asGraph) {
  const Shape everywhere{528, 1024, 0, Harness::createStream()};
  const CUdeviceptr data = Harness::upload(1);
  if (asGraph) check(cuStreamBeginCapture(everywhere.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  cuda.mix(data, data, 1, everywhere);
  for (uint64_t nanoseconds : {10'000, 20'000}) Harness::launch(cuda.kernel("linger"), everywhere, {&nanoseconds});
  for (uint32_t salt = 2; salt < 40; ++salt) cuda.mix(data, data, salt, everywhere);
  if (asGraph) {
    CUgraph graph = nullptr;
    check(cuStreamEndCapture(everywhere.stream, &graph));
    check(cuGraphLaunch(instantiate(graph), everywhere.stream));
  }
  check(cuStreamSynchronize(everywhere.stream));
  cuda.mix(data, data, 40, {528, 1024});
  Harness::print(data);
}

// The launch with salt 3 is ordered against neither of the two before it.
void twoBranches(const Harness& cuda) {
  const CUdeviceptr left = Harness::upload(1);
  const CUdeviceptr right = Harness::upload(2);
  CUgraph graph = emptyGraph();
  MixNode(cuda, left, left, 2).addTo(graph, {MixNode(cuda, left, left, 1).addTo(graph, {})});
  MixNode(cuda, right, right, 3).addTo(graph, {});
  check(cuGraphLaunch(instantiate(graph), nullptr));
  Harness::print(left);
  Harness::print(right);
}

// One pinned buffer carries the graph's input, and then its output.
void inAndOut(const Harness& cuda) {
  CUstream stream = Harness::createStream();
  uint32_t* both = Harness::allocatePinned();
  std::ranges::copy(Harness::pattern(1), both);
  const CUdeviceptr data = Harness::allocate();
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  check(cuMemcpyHtoDAsync(data, both, Harness::kBytes, stream));
  cuda.mix(data, data, 1, {.stream = stream});
  check(cuMemcpyDtoHAsync(both, data, Harness::kBytes, stream));
  CUgraph graph = nullptr;
  check(cuStreamEndCapture(stream, &graph));
  CUgraphExec executable = instantiate(graph);
  for (int turn = 0; turn < 2; ++turn) check(cuGraphLaunch(executable, stream));
  check(cuStreamSynchronize(stream));
}

// The host stores new input between two launches, and no call tells of it.
void readsInPlace(const Harness& cuda) {
  CUstream stream = Harness::createStream();
  uint32_t* input = Harness::allocatePinned();
  const CUdeviceptr data = Harness::upload(1);
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  cuda.mix(data, reinterpret_cast<CUdeviceptr>(input), 1, {.stream = stream});
  CUgraph graph = nullptr;
  check(cuStreamEndCapture(stream, &graph));
  CUgraphExec executable = instantiate(graph);
  for (const uint32_t seed : {2, 3}) {
    std::ranges::copy(Harness::pattern(seed), input);
    check(cuGraphLaunch(executable, stream));
    check(cuStreamSynchronize(stream));
  }
  Harness::print(data);
}

void abandonsCapture(const Harness& cuda) {
  CUstream stream = Harness::createStream();
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  check(cuStreamDestroy(stream));
  const CUdeviceptr data = Harness::upload(1);
  cuda.mix(data, data, 1);
}

}  // namespace

Scenarios graphScenarios() {
  return {{"wide", [](const Harness& cuda) { wide(cuda, false); }},
          {"long-graph", [](const Harness& cuda) { wide(cuda, true); }},
          {"abandons-capture", abandonsCapture},
          {"captured", captured},
          {"relaunched", relaunched},
          {"two-branches", twoBranches},
          {"in-and-out", inAndOut},
          {"reads-in-place", readsInPlace},
          {"explicit-nodes", explicitNodes},
          {"starts-while-capturing", startsWhileCapturing}};
}

}  // namespace gpurr::test
