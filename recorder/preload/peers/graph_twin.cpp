#include "recorder/preload/peers/graph_twin.h"

#include <algorithm>

#include "recorder/preload/graphs/graph_reader.h"

namespace gpurr::inline recorder {
namespace {

void forEachPeerKernel(const DescribedGraph& graph, const auto& visit) {
  graph.forEachNode([&](const GraphNode& node) {
    if (const auto* launch = node.as<DescribedLaunch>(); launch != nullptr && launch->function().waitsForPeers())
      visit(node, *launch);
  });
}

// Returns the last node.
CUgraphNode addChain(const Driver& driver, CUgraph graph, std::vector<CUgraphNode> after,
                     std::vector<KeepLaunch> launches) {
  for (KeepLaunch& launch : launches) {
    std::array<void*, 4> pointers{};
    const CUDA_KERNEL_NODE_PARAMS parameters = launch.parameters(driver, pointers);
    CUgraphNode node = nullptr;
    driver.graphAddKernelNode(&node, graph, after.data(), after.size(), &parameters);
    after = {node};
  }
  return after.front();
}

}  // namespace

std::shared_ptr<GraphTwin> GraphTwin::of(Process& process, const Executable& executable, CUgraph graph) {
  bool hasAny = false;
  forEachPeerKernel(executable.graph, [&](const GraphNode&, const DescribedLaunch&) { hasAny = true; });
  return hasAny ? std::make_shared<GraphTwin>(process, executable, graph) : nullptr;
}

GraphTwin::GraphTwin(Process& process, const Executable& executable, CUgraph graph)
    : process_(process), pattern_(copyOf(graph)) {
  forEachPeerKernel(executable.graph, [&](const GraphNode& /*node*/, const DescribedLaunch& launch) {
    try {
      if (KnownCommunicator* communicator = process.peers.collectiveIn(launch)) collectives_.push_back(communicator);
    } catch (const Error&) {
      return;  // a window says why, if the graph is launched in one
    }
  });
}

// The driver does not copy a graph that has conditional nodes or allocates memory.
Owned<CUgraph> GraphTwin::copyOf(CUgraph graph) const {
  CUgraph copy = nullptr;
  if (!process_.driver.graphClone.succeeds(&copy, graph)) return {};
  return {copy, [&driver = process_.driver](CUgraph made) { driver.graphDestroy.attempt(made); }};
}

void GraphTwin::countCollectives() {
  for (KnownCommunicator* communicator : collectives_) communicator->numberGraphNode();
}

GraphTwin::Executable* GraphTwin::prepare(Executable& original, ExchangeKeeper& keeper) {
  if (pattern_.get() == nullptr) {
    forEachPeerKernel(original.graph, [&](const GraphNode& /*node*/, const DescribedLaunch& launch) {
      keeper.refuse(launch, "its graph has conditional nodes, allocates memory, or had single nodes changed");
    });
    return nullptr;
  }
  if (!built_ || built_->window != keeper.outbox().addressee()) {
    const OutsideCapture outside(process_.driver);
    built_ = build(original, keeper);
    if (built_) keeper.dismantleAtEnd(shared_from_this());
  }
  return built_ ? &built_->executable : nullptr;
}

std::optional<GraphTwin::Built> GraphTwin::build(const Executable& original, ExchangeKeeper& keeper) const {
  const Driver& driver = process_.driver;
  const Owned<CUgraph> graph = copyOf(pattern_.get());
  const BodyMarkers none(driver, process_.graphs.conditionals(), graph.get());
  Built built{&keeper, keeper.outbox().addressee(), {original.serial, original.flags}};
  built.executable.graph =
      GraphReader(process_, original.has(CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY)).read(graph.get(), none);
  forEachPeerKernel(built.executable.graph, [&](const GraphNode& node, const DescribedLaunch& launch) {
    std::optional<Exchange> exchange = keeper.exchangeOf(launch);
    if (!exchange) return;
    const KeptExchange kept(std::move(*exchange), keeper.outbox().settings().withData);
    built.watched.push_back({node.handle, process_.peers.collectiveIn(launch), {{}, kept, built.bytes}});
    built.bytes += kept.size();
  });
  if (built.watched.empty()) return std::nullopt;
  if (!keeper.outbox().settings().isDryRun) {
    built.place = keeper.placeFor(built.bytes);
    if (!built.place) return std::nullopt;
    addCopies(graph.get(), built.executable.graph, built);
  }
  built.handle = instantiate(driver, graph.get(), original.flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
  return built;
}

void GraphTwin::addCopies(CUgraph graph, const DescribedGraph& described, const Built& built) const {
  const Driver& driver = process_.driver;
  const auto order = [&](CUgraphNode earlier, CUgraphNode later) {
    driver.graphAddDependencies(graph, &earlier, &later, nullptr, 1);
  };
  std::map<CUgraphNode, CUgraphNode> savedBy;  // the last node that copies its outputs
  for (const uint32_t index : described.order) {
    const GraphNode& node = described.nodes[index];
    std::vector<CUgraphNode> earlier;
    for (const GraphNode::Edge& edge : node.after) {
      const auto saved = savedBy.find(earlier.emplace_back(described.nodes[edge.from].handle));
      if (saved != savedBy.end()) order(earlier.back() = saved->second, node.handle);
    }
    if (const auto* child = node.as<ChildGraph>()) {
      CUgraph inner = nullptr;
      driver.graphChildGraph(node.handle, &inner);
      addCopies(inner, **child, built);
    }
    const auto watched = std::ranges::find(built.watched, node.handle, &Watched::node);
    if (watched == built.watched.end()) continue;
    const DeviceAddress place = built.place.value().get() + watched->entry.offset;
    order(addChain(driver, graph, earlier, watched->entry.kept.before(place)), node.handle);
    savedBy[node.handle] = addChain(driver, graph, {node.handle}, watched->entry.kept.after(place));
  }
}

GraphTwin::Serials GraphTwin::beginLaunch() {
  Serials serials;
  for (auto& [node, communicator, entry] : built_.value().watched) {
    serials[node] = entry.serial = nextSerial();
    if (communicator != nullptr) entry.kept.setSequence(communicator->numberGraphNode());
  }
  return serials;
}

// The next launch overwrites the twin's place, so all of it is copied once more.
void GraphTwin::endLaunch(CUstream stream) {
  const Built& built = built_.value();
  const OutsideCapture outside(process_.driver);
  std::vector<ExchangeDrain::Entry> entries;
  entries.reserve(built.watched.size());
  for (const Watched& watched : built.watched) entries.push_back(watched.entry);
  std::optional<ExchangeDrain::Place> place = built.place ? built.keeper->placeFor(built.bytes) : std::nullopt;
  if (!place) {
    for (const ExchangeDrain::Entry& entry : entries) entry.kept.sendShape(built.keeper->outbox(), entry.serial);
    return;
  }
  process_.driver.memcpyAsync(number(place->get()), number(built.place->get()), built.bytes, stream);
  built.keeper->drain()->add(std::move(*place), built.bytes, std::move(entries), stream);
}

}  // namespace gpurr::inline recorder
