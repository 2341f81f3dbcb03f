// What an executable graph does. It is read when the graph is instantiated, since the program may then destroy it.
#pragma once

#include <variant>

#include "recorder/preload/state/described_launch.h"

namespace gpurr::inline recorder {

struct DescribedGraph;
using ChildGraph = std::shared_ptr<DescribedGraph>;

// Names the body of a conditional node within the process.
enum class BodyId : uint32_t { none = 0 };

struct GraphNode {
  struct Nothing {};  // an empty node, or a host callback, which only orders
  struct Event {
    bool isWait = false;
    CUevent event = nullptr;
  };
  struct Allocate {
    AddressRange range;
    CUdevice device = 0;
  };
  struct Free {
    DeviceAddress address{};
  };
  using StreamValues = std::vector<CUstreamBatchMemOpParams>;
  struct Conditional {
    std::vector<ChildGraph> bodies;
  };
  struct Unsupported {
    std::string what;
  };
  // A copy's spaces are not filled in: the driver does not know a graph's own memory until the graph is launched.
  using Action = std::variant<Nothing, DescribedLaunch, Copy, Fill, Event, Allocate, Free, StreamValues, ChildGraph,
                              Conditional, Unsupported>;

  struct Edge {
    enum class Kind : uint8_t {
      plain,
      programmatic,  // the later kernel may start early, and itself waits for the earlier one
      launchOrder,   // the later node waits only until the earlier kernel's blocks have all started
    };
    uint32_t from = 0;
    Kind kind = Kind::plain;
  };

  CUgraphNode handle = nullptr;
  Action action;
  bool isEnabled = true;
  std::vector<Edge> after;  // in the order in which the program gave them

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&action);
  }
  // Its child graph, or its bodies.
  std::span<const ChildGraph> graphs() const;
};

struct DescribedGraph {
  std::vector<GraphNode> nodes;  // as the driver lists them
  std::vector<uint32_t> order;   // each node comes after those that it waits for
  BodyId body = BodyId::none;

  // Sets `order` from the edges.
  void sort();
  // Also in child graphs and bodies; throws if there is none.
  GraphNode& nodeAt(CUgraphNode handle);
  // Becomes `newer`, but keeps its nodes' handles and which of them are disabled.
  void update(DescribedGraph newer);

  // Calls `visit` in order for each enabled node, and for those of its child graph or bodies, once each.
  template <class Visit>
  void forEachNode(const Visit& visit) const {
    for (const uint32_t index : order) {
      if (!nodes[index].isEnabled) continue;
      visit(nodes[index]);
      for (const ChildGraph& inner : nodes[index].graphs()) inner->forEachNode(visit);
    }
  }
};

}  // namespace gpurr::inline recorder
