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

struct KernelNode {
  Function* function = nullptr;
  LaunchShape shape;
  Bytes arguments;
  std::vector<void*> pointers;  // into the arguments, as they were last handed out
  Bytes qmd;                    // once it has been uploaded, with everyone's edits
};

struct Node {
  using Action = std::variant<KernelNode, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS, std::shared_ptr<Graph>>;

  Action action;
  std::vector<size_t> after;
  const Node* original = nullptr;
  bool isEnabled = true;

  CUgraphNode handle() { return reinterpret_cast<CUgraphNode>(this); }
};

struct Graph {
  std::deque<Node> nodes;  // each after those that it waits for

  CUgraphNode add(Node::Action action, const std::vector<CUgraphNode>& after) {
    Node node{std::move(action)};
    for (CUgraphNode earlier : after) {
      node.after.push_back(std::ranges::find(nodes, earlier, &Node::handle) - nodes.begin());
      require(node.after.back() < nodes.size());
    }
    Node& added = nodes.emplace_back(std::move(node));
    added.original = &added;
    return added.handle();
  }

  // As a capture does.
  void append(Node::Action action) {
    add(std::move(action), nodes.empty() ? std::vector<CUgraphNode>() : std::vector{nodes.back().handle()});
  }
};

}  // namespace gpurr::virtual_device
