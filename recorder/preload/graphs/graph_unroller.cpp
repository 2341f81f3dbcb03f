#include "recorder/preload/graphs/graph_unroller.h"

#include <algorithm>

#include "recorder/preload/hooks/hooks.h"

namespace gpurr::inline recorder {
namespace {

using How = message::Ordered::How;
using Edge = GraphNode::Edge;

bool isProgrammatic(const Edge& edge) { return edge.kind == Edge::Kind::programmatic; }

}  // namespace

void GraphUnroller::unroll(const DescribedGraph& graph, uint32_t home) {
  std::vector<Placed> places = place(graph, home);
  const bool forks =
      std::ranges::any_of(places, [&](const Placed& placed) { return placed.after.empty() && placed.lane != home; });
  const uint64_t start = forks ? recordEvent(home) : 0;
  for (const uint32_t index : graph.order) {
    Placed& placed = places[index];
    if (placed.after.empty() && placed.lane != home) order(placed.lane, How::waitForEvent, start);
    for (const Edge& edge : placed.after) {
      if (places[edge.from].lane != placed.lane) order(placed.lane, How::waitForEvent, places[edge.from].event);
    }
    const bool startsEarly = mayStartEarly(graph, places, index);
    madePlain_ += std::ranges::count_if(placed.after, isProgrammatic) - (startsEarly ? 1 : 0);
    perform(graph.nodes[index], placed.lane, startsEarly);
    if (placed.needsEvent) placed.event = recordEvent(placed.lane);
  }
  for (const Placed& placed : places) {
    if (!placed.hasFollower && placed.lane != home) order(home, How::waitForEvent, placed.event);
  }
}

// A node continues the lane of a predecessor that nothing else has continued yet.
std::vector<GraphUnroller::Placed> GraphUnroller::place(const DescribedGraph& graph, uint32_t home) {
  std::vector<Placed> places(graph.nodes.size());
  std::array<std::optional<uint32_t>, kMostLanes> lastIn;
  for (const uint32_t index : graph.order) {
    Placed& placed = places[index];
    // A kernel's blocks start once all that it waits for has ended, so that is what a launch-order edge waits for.
    for (const Edge& edge : graph.nodes[index].after) {
      if (edge.kind != Edge::Kind::launchOrder) {
        placed.after.push_back(edge);
        continue;
      }
      for (const Edge& earlier : places[edge.from].after) placed.after.push_back({earlier.from});
    }
    std::ranges::stable_partition(placed.after, isProgrammatic);

    const auto open = std::ranges::find_if(
        placed.after, [&](const Edge& edge) { return lastIn[places[edge.from].lane] == edge.from; });
    if (open != placed.after.end()) {
      placed.lane = places[open->from].lane;
    } else {
      placed.lane = placed.after.empty() && !lastIn[home] ? home : 1 + lanesOpened_++ % (kMostLanes - 1);
    }
    lastIn[placed.lane] = index;
    for (const Edge& edge : placed.after) {
      places[edge.from].hasFollower = true;
      if (places[edge.from].lane != placed.lane) places[edge.from].needsEvent = true;
    }
  }
  for (Placed& placed : places) placed.needsEvent = placed.needsEvent || (!placed.hasFollower && placed.lane != home);
  return places;
}

// In a stream a kernel can overlap only the one before it, and then waits for nothing else in that stream.
bool GraphUnroller::mayStartEarly(const DescribedGraph& graph, std::span<const Placed> places, uint32_t index) const {
  const Placed& placed = places[index];
  const auto isInLane = [&](const Edge& edge) { return places[edge.from].lane == placed.lane; };
  const auto edge = std::ranges::find_if(placed.after, isInLane);
  return std::ranges::count_if(placed.after, isInLane) == 1 && isProgrammatic(*edge) &&
         lastInLane_[placed.lane] == &graph.nodes[edge->from] && graph.nodes[edge->from].isEnabled;
}

void GraphUnroller::perform(const GraphNode& node, uint32_t lane, bool startsEarly) {
  lastInLane_[lane] = &node;
  if (!node.isEnabled) return;
  const Outbox& outbox = window_.outbox();
  const message::Issue issue = issueIn(lane);
  std::visit(Overloaded{
                 [](GraphNode::Nothing) {},
                 [&](const DescribedLaunch& launch) {
                   const Serial exchange = launch.function().waitsForPeers() ? exchanges_[node.handle] : Serial::none;
                   if (!startsEarly) return launch.send(outbox, issue, {}, exchange);
                   DescribedLaunch early = launch;
                   early.addAttribute(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, bytesOf(1));
                   early.send(outbox, issue, {}, exchange);
                 },
                 [&](const Copy& /*copy*/) { copies_.send(node, issue); },
                 [&](const Fill& fill) {
                   if (fill.extent.bytes() > 0) outbox.send(message::Filled{issue, {}, fill});
                 },
                 [&](GraphNode::Event use) {
                   order(lane, use.isWait ? How::waitForEvent : How::recordEvent, number(addressOf(use.event)));
                 },
                 [](const GraphNode::Allocate&) {},  // GraphMemory sends these two before and after the whole graph
                 [](GraphNode::Free) {},
                 [&](const GraphNode::StreamValues& batch) { hook::recordStreamValues(window_, issue, batch); },
                 [&](const ChildGraph& child) { unroll(*child, lane); },
                 [](const GraphNode::Conditional&) { throw bug("a conditional node was not replaced by its bodies"); },
                 [&](const GraphNode::Unsupported& unsupported) { outbox.lose(Harm::work, unsupported.what); },
             },
             node.action);
}

uint64_t GraphUnroller::recordEvent(uint32_t lane) {
  const uint64_t event = inventedEvent(InventedFor::graphEdge, uint64_t{launch_.thread} << 32 | ++events_);
  order(lane, How::recordEvent, event);
  return event;
}

void GraphUnroller::order(uint32_t lane, How how, uint64_t event) {
  window_.outbox().send(message::Ordered{issueIn(lane), how, event});
}

message::Issue GraphUnroller::issueIn(uint32_t lane) {
  return {process_.streams.laneOf(launch_.stream, lane), launch_.thread, launch_.time};
}

}  // namespace gpurr::inline recorder
