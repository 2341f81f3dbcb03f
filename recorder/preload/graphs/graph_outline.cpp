#include "recorder/preload/graphs/graph_outline.h"

#include <algorithm>

namespace gpurr::inline recorder {

GraphOutline::GraphOutline(const DescribedGraph& graph) {
  graph.forEachNode([&](const GraphNode& node) {
    const auto* launch = node.as<DescribedLaunch>();
    if (launch == nullptr) {
      otherNodes.push_back(&node);
      hasMemory = hasMemory || node.as<GraphNode::Allocate>() != nullptr || node.as<GraphNode::Free>() != nullptr;
      return;
    }
    ++kernels;
    if (std::ranges::find(functions, &launch->function()) == functions.end()) functions.push_back(&launch->function());
    const ByteView arguments = launch->arguments();
    for (size_t at = 0; at + sizeof(DeviceAddress) <= arguments.size(); at += sizeof(DeviceAddress)) {
      if (const auto word = loadUnaligned<DeviceAddress>(&arguments[at]); word != DeviceAddress{})
        argumentWords.push_back(word);
    }
  });
  std::ranges::sort(argumentWords);
  argumentWords.erase(std::ranges::unique(argumentWords).begin(), argumentWords.end());
}

}  // namespace gpurr::inline recorder
