#include "recorder/preload/graphs/graph_unroller.h"

#include <algorithm>

namespace gpurr {
namespace {

using How = message::Ordered::How;
using Child = std::shared_ptr<DescribedGraph>;

// A GPU runs no more branches than this side by side. Further ones share lanes, which only orders them.
constexpr uint32_t kMostLanes = 16;

// Whether a graph is one chain, which needs no events.
bool isChain(const DescribedGraph& graph) {
  for (size_t position = 0; position < graph.order.size(); ++position) {
    const GraphNode& node = graph.nodes[graph.order[position]];
    if (position > 0 && std::ranges::count(node.after, graph.order[position - 1]) == 0) return false;
  }
  return true;
}

}  // namespace

GraphUnroller::GraphUnroller(Process& process, const Outbox& outbox, const message::Issue& launch)
    : process_(process), outbox_(outbox), launch_(launch) {}

std::vector<HostSide> GraphUnroller::unroll(const DescribedGraph& graph) && {
  unroll(graph, {});
  return std::move(hostSides_);
}

// The graph starts and ends in the lane of `start`, which must be at that lane's end.
GraphUnroller::Point GraphUnroller::unroll(const DescribedGraph& graph, Point start) {
  if (isChain(graph)) {
    for (const uint32_t index : graph.order) start = perform(graph.nodes[index], start);
    return start;
  }
  start = withEvent(start);
  std::vector<Point> ends(graph.nodes.size());
  std::vector<bool> hasFollower(graph.nodes.size());
  for (const uint32_t index : graph.order) {
    std::vector<Point> earlier;
    for (const uint32_t other : graph.nodes[index].after) {
      earlier.push_back(ends[other]);
      hasFollower[other] = true;
    }
    if (earlier.empty()) earlier.push_back(start);
    ends[index] = withEvent(perform(graph.nodes[index], enterAfter(earlier)));
  }
  for (size_t index = 0; index < ends.size(); ++index) {
    if (!hasFollower[index]) join(start.lane, ends[index]);
  }
  return {start.lane, ++laneLengths_[start.lane]};
}

// A node continues the lane of a predecessor that nothing else has continued yet.
GraphUnroller::Point GraphUnroller::enterAfter(std::span<const Point> earlier) {
  const auto open =
      std::ranges::find_if(earlier, [&](const Point& end) { return laneLengths_[end.lane] == end.length; });
  uint32_t lane = 0;
  if (open != earlier.end()) {
    lane = open->lane;
  } else {
    lane = 1 + lanesShared_++ % (kMostLanes - 1);
    laneLengths_.resize(std::max<size_t>(laneLengths_.size(), lane + 1));
  }
  for (const Point& end : earlier) join(lane, end);
  return {lane, laneLengths_[lane]};
}

void GraphUnroller::join(uint32_t lane, const Point& earlier) {
  if (earlier.lane != lane) order(lane, How::waitForEvent, earlier.event);
}

GraphUnroller::Point GraphUnroller::perform(const GraphNode& node, Point at) {
  const message::Issue issue = issueIn(at.lane);
  if (node.isEnabled) {
    std::visit(Overloaded{
                   [](GraphNode::Nothing) {},
                   [&](const DescribedLaunch& launch) { launch.send(outbox_, issue); },
                   [&](const Copy& copy) {
                     const Serial transfer =
                         copy.involvesHost() ? hostSides_.emplace_back(HostSide{outbox_, copy}).transfer : Serial::none;
                     outbox_.send(message::Copied{issue, {}, copy, transfer});
                   },
                   [&](const Fill& fill) { outbox_.send(message::Filled{issue, {}, fill}); },
                   [&](GraphNode::Event use) {
                     order(at.lane, use.isWait ? How::waitForEvent : How::recordEvent, number(addressOf(use.event)));
                   },
                   [&](const Child& child) { unroll(*child, at); },
                   [&](const GraphNode::Unsupported& unsupported) { outbox_.lose(Harm::work, unsupported.what); },
               },
               node.action);
  }
  return {at.lane, ++laneLengths_[at.lane]};
}

GraphUnroller::Point GraphUnroller::withEvent(Point point) {
  point.event = inventedEvent(InventedFor::graphEdge, uint64_t{launch_.thread} << 32 | ++events_);
  order(point.lane, How::recordEvent, point.event);
  return point;
}

void GraphUnroller::order(uint32_t lane, How how, uint64_t event) {
  outbox_.send(message::Ordered{issueIn(lane), how, event});
}

message::Issue GraphUnroller::issueIn(uint32_t lane) {
  return {process_.streams.laneOf(launch_.stream, lane), launch_.thread, launch_.time};
}

void forEachKernel(const DescribedGraph& graph, const std::function<void(const DescribedLaunch&)>& visit) {
  for (const GraphNode& node : graph.nodes) {
    if (const auto* launch = std::get_if<DescribedLaunch>(&node.action); launch != nullptr && node.isEnabled)
      visit(*launch);
    if (const auto* child = std::get_if<Child>(&node.action)) forEachKernel(**child, visit);
  }
}

}  // namespace gpurr
