#include "recorder/collector/kept_graphs.h"

#include "recorder/channel/wire.h"

namespace gpurr::inline recorder {
namespace {

template <class Message>
concept Node = requires(Message message) { message.issue; };

}  // namespace

void KeptGraphs::watch(const message::Any& any) {
  std::visit(Overloaded{
                 [&](const message::GraphBegan& began) {
                   if (began.nodes != message::GraphBegan::Nodes::followToBeKept) return;
                   nodesOfGraph_[began.graph].clear();
                   arrivingFromThread_[began.issue.thread] = began.graph;
                 },
                 [&](const message::GraphEnded& ended) { arrivingFromThread_.erase(ended.thread); },
                 [&]<class Message>(const Message& message) {
                   if constexpr (Node<Message>) {
                     const auto graph = arrivingFromThread_.find(message.issue.thread);
                     if (graph == arrivingFromThread_.end()) return;
                     Message node = message;
                     wire::encode(node, nodesOfGraph_[graph->second].emplace_back(wire::sizeOf(node)).data());
                   }
                 },
             },
             any);
}

bool KeptGraphs::repeat(const message::GraphBegan& launch,
                        const std::function<void(const message::Any&)>& handle) const {
  const auto kept = nodesOfGraph_.find(launch.graph);
  if (kept == nodesOfGraph_.end()) return false;
  for (const Bytes& encoded : kept->second) {
    message::Any node = wire::decode(encoded);
    std::visit(Overloaded{[&](Node auto& work) { work.issue.time = launch.issue.time; }, [](auto& /*other*/) {}}, node);
    handle(node);
  }
  return true;
}

}  // namespace gpurr::inline recorder
