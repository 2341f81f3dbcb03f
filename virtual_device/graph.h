// A graph. A handle is the address of one of these, or of one of its nodes.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <variant>

#include "gpu/launch_shape.h"
#include "virtual_device/code.h"
#include "virtual_device/refusal.h"

namespace gpurr::virtual_device {

struct Graph;

using Attributes = std::map<uint32_t, CUlaunchAttributeValue>;

struct KernelNode {
  Function* function = nullptr;
  LaunchShape shape;
  Bytes arguments;
  Attributes attributes;
  std::vector<void*> pointers;  // into the arguments, as they were last handed out
  Bytes qmd;                    // once it has been uploaded, with everyone's edits
};

struct AllocateNode {
  AddressRange range;
};

struct FreeNode {
  DeviceAddress address{};
};

using StreamValuesNode = std::vector<CUstreamBatchMemOpParams>;

struct ChildNode {};

struct ConditionalNode {
  CUgraphConditionalHandle condition = 0;
  CUgraphConditionalNodeType type{};
  std::vector<CUgraph> handedOut;
};

struct Node {
  using Action = std::variant<KernelNode, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS, ChildNode, AllocateNode, FreeNode,
                              StreamValuesNode, ConditionalNode>;
  struct Edge {
    size_t from = 0;
    CUgraphEdgeData data{};
  };

  Action action;
  std::vector<Graph> graphs;  // its child, or its bodies
  std::vector<Edge> after;
  Graph* owner = nullptr;  // only in a graph that is not a copy
  const Node* original = nullptr;
  bool isEnabled = true;

  CUgraphNode handle() { return reinterpret_cast<CUgraphNode>(this); }
};

// By handle, which counts from 1 as on a card.
using Conditions = std::vector<uint32_t>;

struct Graph {
  std::deque<Node> nodes;                         // in the order in which they were added
  Graph* parent = nullptr;                        // of a body
  std::vector<std::optional<uint32_t>> defaults;  // of the conditions, which the outermost graph keeps

  std::shared_ptr<Conditions> conditions;  // of an executable graph

  // `edges` may be empty.
  Node& add(Node::Action action, std::span<const CUgraphNode> after, std::span<const CUgraphEdgeData> edges = {});
  // As a capture does.
  void append(Node::Action action);
  // Each comes after those that it waits for, and otherwise in the order in which they were added.
  std::vector<const Node*> ordered() const;
  // Makes the nodes of a copy its own.
  void adoptNodes();
  // Throws unless the shapes are the same.
  void update(Graph newer);
};

inline Graph& graphAt(void* handle) {
  require(handle != nullptr);
  return *static_cast<Graph*>(handle);
}

}  // namespace gpurr::virtual_device
