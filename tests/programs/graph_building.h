// What the scenarios of graphs, arrays and newer calls are written with.
#pragma once

#include <dlfcn.h>

#include <array>
#include <filesystem>

#include "tests/programs/harness.h"

namespace gpurr::test {

// The parameters point into this, so it cannot be copied.
class MixNode {
 public:
  MixNode(const Harness& cuda, CUdeviceptr out, CUdeviceptr in, uint32_t salt) : out_(out), in_(in), salt_(salt) {
    check(cuKernelGetFunction(&parameters_.func, reinterpret_cast<CUkernel>(cuda.kernel("mix"))));
  }
  MixNode(const MixNode&) = delete;
  MixNode& operator=(const MixNode&) = delete;

  const CUDA_KERNEL_NODE_PARAMS* parameters() const { return &parameters_; }
  CUgraphNode addTo(CUgraph graph, const std::vector<CUgraphNode>& after) const {
    CUgraphNode node = nullptr;
    check(cuGraphAddKernelNode(&node, graph, after.data(), after.size(), &parameters_));
    return node;
  }

 private:
  CUdeviceptr out_;
  CUdeviceptr in_;
  uint32_t salt_;
  uint32_t count_ = Harness::kCount;
  std::array<void*, 4> arguments_{&out_, &in_, &salt_, &count_};
  CUDA_KERNEL_NODE_PARAMS parameters_{nullptr, 4, 1, 1, 256, 1, 1, 0, arguments_.data()};
};

inline CUgraph emptyGraph() {
  CUgraph graph = nullptr;
  check(cuGraphCreate(&graph, 0));
  return graph;
}

inline CUgraphExec instantiate(CUgraph graph, unsigned long long flags = 0) {
  CUgraphExec executable = nullptr;
  check(cuGraphInstantiate(&executable, graph, flags));
  return executable;
}

template <class Issue>
CUgraph capture(CUstream stream, const Issue& issue) {
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  issue();
  CUgraph graph = nullptr;
  check(cuStreamEndCapture(stream, &graph));
  return graph;
}

// From resource_kernels.cu.
inline CUfunction resourceKernel(const char* name) {
  static CUmodule module = nullptr;
  if (module == nullptr)
    check(cuModuleLoad(&module,
                       std::filesystem::path(Harness::ptxPath()).replace_filename("resource_kernels.ptx").c_str()));
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, module, name));
  return function;
}

// For entry points that toolkits declare differently or not at all.
template <class... Args>
CUresult callByName(const char* symbol, Args... arguments) {
  const auto function = reinterpret_cast<CUresult (*)(Args...)>(dlsym(RTLD_DEFAULT, symbol));
  return function != nullptr ? function(arguments...) : CUDA_ERROR_NOT_FOUND;
}

}  // namespace gpurr::test
