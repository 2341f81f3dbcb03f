#include "recorder/preload/graphs/conditionals.h"

#include <set>

#include "recorder/preload/graphs/graph_reader.h"
#include "recorder/preload/state/process.h"

namespace gpurr::inline recorder {
namespace {

// A body's entry comes after those of the bodies within it, so it takes what they have left here.
class LogReader {
 public:
  explicit LogReader(const DescribedGraph& graph) {
    graph.forEachNode([&](const GraphNode& node) {
      if (node.as<GraphNode::Conditional>() == nullptr) return;
      for (const ChildGraph& body : node.graphs()) bodies_[body->body] = {&node, body};
    });
  }

  void read(BodyId id) {
    const auto found = bodies_.find(id);
    if (found == bodies_.end()) throw unavailable("the body of another graph's conditional node ran meanwhile");
    const auto& [owner, body] = found->second;
    ChildGraph asRun = resolved(body);
    DescribedGraph& chain = chains_[owner];
    const auto index = static_cast<uint32_t>(chain.nodes.size());
    chain.nodes.push_back({.action = std::move(asRun)});
    if (index > 0) chain.nodes.back().after = {{index - 1}};
    chain.order.push_back(index);
  }

  DescribedGraph resolved(const DescribedGraph& graph) {
    DescribedGraph copy = graph;
    for (size_t index = 0; index < graph.nodes.size(); ++index) {
      const GraphNode& node = graph.nodes[index];
      if (const auto* child = node.as<ChildGraph>()) copy.nodes[index].action = resolved(*child);
      if (node.as<GraphNode::Conditional>() != nullptr)
        copy.nodes[index].action = std::make_shared<DescribedGraph>(std::exchange(chains_[&node], {}));
    }
    return copy;
  }

 private:
  // Most bodies have no graph within them, and every turn of a loop can share those.
  ChildGraph resolved(const ChildGraph& graph) {
    const bool isFlat = std::ranges::all_of(graph->nodes, [](const GraphNode& node) { return node.graphs().empty(); });
    return isFlat ? graph : std::make_shared<DescribedGraph>(resolved(*graph));
  }

  std::map<BodyId, std::pair<const GraphNode*, ChildGraph>> bodies_;
  std::map<const GraphNode*, DescribedGraph> chains_;
};

}  // namespace

void ConditionalRegistry::add(CUgraph graph, CUgraphNode handle, Node node) {
  const std::scoped_lock lock(mutex_);
  removeNode(handle);
  byGraph_[graph][handle] = std::move(node);
  graphOf_[handle] = graph;
}

void ConditionalRegistry::removeGraph(CUgraph graph) {
  const std::scoped_lock lock(mutex_);
  const auto nodes = byGraph_.extract(graph);
  if (!nodes) return;
  for (const auto& [handle, node] : nodes.mapped()) {
    graphOf_.erase(handle);
    removeBodies(node);
  }
}

void ConditionalRegistry::removeNode(CUgraphNode handle) {
  const std::scoped_lock lock(mutex_);
  if (const auto graph = graphOf_.extract(handle)) removeBodies(byGraph_[graph.mapped()].extract(handle).mapped());
}

void ConditionalRegistry::removeBodies(const Node& node) {
  for (CUgraph body : node.bodies) removeGraph(body);
}

std::optional<ConditionalRegistry::Node> ConditionalRegistry::find(CUgraph graph, CUgraphNode handle) const {
  const std::scoped_lock lock(mutex_);
  const auto owner = graphOf_.find(handle);
  if (owner == graphOf_.end() || owner->second != graph) return std::nullopt;
  return byGraph_.at(graph).at(handle);
}

bool ConditionalRegistry::isEmpty() const {
  const std::scoped_lock lock(mutex_);
  return graphOf_.empty();
}

std::shared_ptr<BodyLog> ConditionalRegistry::logOf(const Driver& driver, CUcontext context) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<BodyLog>& log = logs_[context];
  if (!log) {
    const CurrentContext current(driver, context);
    const OutsideCapture outside(driver);
    log = std::make_shared<BodyLog>(driver);
  }
  return log;
}

void ConditionalRegistry::forgetContext(CUcontext context) {
  const std::scoped_lock lock(mutex_);
  logs_.erase(context);
}

BodyMarkers::BodyMarkers(const Driver& driver, ConditionalRegistry& registry, CUgraph graph)
    : driver_(driver), registry_(registry) {
  try {
    if (!registry.isEmpty()) markWithin(graph);
  } catch (const std::exception&) {
    forget();  // the graph is then read as one whose conditional nodes are not recorded
  }
}

void BodyMarkers::remove() {
  for (CUgraphNode marker : std::exchange(markers_, {})) driver_.graphDestroyNode.attempt(marker);
}

void BodyMarkers::forget() {
  remove();
  ids_.clear();
  log_.reset();
}

BodyId BodyMarkers::idOf(CUgraph body) const {
  const auto found = ids_.find(body);
  return found != ids_.end() ? found->second : BodyId::none;
}

void BodyMarkers::markWithin(CUgraph graph) {
  for (CUgraphNode node : nodesOf(driver_, graph)) {
    CUgraphNodeType type{};
    driver_.graphNodeGetType(node, &type);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      CUgraph child = nullptr;
      driver_.graphChildGraph(node, &child);
      markWithin(child);
    }
    const auto conditional = type == CU_GRAPH_NODE_TYPE_CONDITIONAL ? registry_.find(graph, node) : std::nullopt;
    if (!conditional) continue;
    lastCondition_ = std::max(lastCondition_, conditional->condition);
    for (CUgraph body : conditional->bodies) mark(body, conditional->context);
  }
}

void BodyMarkers::mark(CUgraph body, CUcontext context) {
  static std::atomic<uint32_t> lastId = 0;
  markWithin(body);
  const std::shared_ptr<BodyLog> log = registry_.logOf(driver_, context);
  if (log_ && log_ != log) throw unavailable("a graph has conditional nodes in several contexts");
  log_ = log;

  std::vector<CUgraphNode> last = nodesOf(driver_, body);
  std::set<CUgraphNode> followed;
  for (CUgraphNode node : last) {
    for (const auto& [earlier, kind] : dependenciesOf(driver_, node)) followed.insert(earlier);
  }
  std::erase_if(last, [&](CUgraphNode node) { return followed.contains(node); });
  const CurrentContext current(driver_, context);
  markers_.push_back(log->addMarker(body, last, ids_[body] = BodyId{++lastId}));
}

DescribedGraph withBodiesAsRun(const DescribedGraph& graph, std::span<const BodyId> log) {
  LogReader reader(graph);
  for (const BodyId id : log) reader.read(id);
  return reader.resolved(graph);
}

}  // namespace gpurr::inline recorder
