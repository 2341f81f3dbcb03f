// What each executable graph does. It is read when the graph is instantiated, since the program may then destroy it.
#pragma once

#include <variant>

#include "recorder/preload/state/described_launch.h"

namespace gpurr {

struct DescribedGraph;

struct GraphNode {
  struct Nothing {};  // an empty node, or a host callback, which only orders
  struct Event {
    bool isWait = false;
    CUevent event = nullptr;
  };
  struct Unsupported {
    std::string what;
  };
  using Action =
      std::variant<Nothing, DescribedLaunch, Copy, Fill, Event, std::shared_ptr<DescribedGraph>, Unsupported>;

  CUgraphNode handle = nullptr;
  Action action;
  bool isEnabled = true;
  std::vector<uint32_t> after;
};

struct DescribedGraph {
  std::vector<GraphNode> nodes;  // as the driver lists them, which is how it pairs them in an update
  std::vector<uint32_t> order;   // each node comes after those that it waits for

  // Also in child graphs; throws if there is none.
  GraphNode& nodeAt(CUgraphNode handle);
  // Takes what the nodes do from a graph of the same shape.
  void update(const DescribedGraph& newer);
};

// Reads graphs through the driver.
class GraphReader {
 public:
  GraphReader(const Driver& driver, CodeRegistry& code, CUcontext context)
      : driver_(driver), code_(code), context_(context) {}

  DescribedGraph read(CUgraph graph) const;
  DescribedLaunch kernel(const CUDA_KERNEL_NODE_PARAMS& node, std::span<CUlaunchAttribute> attributes = {}) const;
  GraphNode::Action copy(const CUDA_MEMCPY3D& description) const;

 private:
  GraphNode::Action actionOf(CUgraphNode node) const;
  DescribedLaunch kernelAt(CUgraphNode node) const;

  const Driver& driver_;
  CodeRegistry& code_;
  CUcontext context_;
};

class GraphRegistry {
 public:
  // CUDA lets only one thread use an executable graph at a time, so this needs no lock of its own.
  struct Executable {
    Serial serial{};
    DescribedGraph graph;
  };

  void add(CUgraphExec handle, DescribedGraph graph);
  void remove(CUgraphExec handle);
  // If it was not seen to be instantiated, the first gives null and the second throws.
  std::shared_ptr<Executable> find(CUgraphExec handle) const;
  std::shared_ptr<Executable> at(CUgraphExec handle) const;

 private:
  mutable std::mutex mutex_;
  std::map<CUgraphExec, std::shared_ptr<Executable>> executables_;
};

}  // namespace gpurr
