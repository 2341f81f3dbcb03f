#include "recorder/preload/graphs/graph_outline.h"

#include <algorithm>

namespace gpurr::inline recorder {
namespace {

template <class... Kinds>
bool isOneOf(const GraphNode& node) {
  return (std::holds_alternative<Kinds>(node.action) || ...);
}

}  // namespace

GraphOutline::GraphOutline(const DescribedGraph& graph) {
  graph.forEachNode([&](const GraphNode& node) {
    const auto* launch = node.as<DescribedLaunch>();
    if (launch == nullptr) {
      otherNodes.push_back(&node);
      hasMemory = hasMemory || node.as<GraphNode::Allocate>() != nullptr || node.as<GraphNode::Free>() != nullptr;
      isPlain = isPlain && isOneOf<GraphNode::Nothing, Copy, Fill, GraphNode::Event, ChildGraph>(node);
      return;
    }
    launches.push_back(launch);
    if (std::ranges::find(functions, &launch->function()) == functions.end()) functions.push_back(&launch->function());
  });
}

const std::vector<DeviceAddress>& GraphOutline::argumentWords() const {
  if (argumentWords_) return *argumentWords_;
  std::vector<DeviceAddress> words;
  for (const DescribedLaunch* launch : launches) {
    const ByteView arguments = launch->arguments();
    for (size_t at = 0; at + sizeof(DeviceAddress) <= arguments.size(); at += sizeof(DeviceAddress)) {
      if (const auto word = loadUnaligned<DeviceAddress>(&arguments[at]); word != DeviceAddress{})
        words.push_back(word);
    }
  }
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  return argumentWords_.emplace(std::move(words));
}

}  // namespace gpurr::inline recorder
