// Inside a window, a graph that talks to other GPUs is replaced by a twin with more nodes, which copy the buffers
// aside. The program's own graph stays as it is, and so costs nothing more outside a window.
#pragma once

#include "recorder/preload/graphs/graph_registry.h"
#include "recorder/preload/peers/exchange_keeper.h"

namespace gpurr::inline recorder {

class GraphTwin : public std::enable_shared_from_this<GraphTwin>, Immovable {
 public:
  using Executable = GraphRegistry::Executable;
  using Serials = std::map<CUgraphNode, Serial>;

  // Null if no kernel of the graph talks to other GPUs. The program may destroy `graph` afterwards.
  static std::shared_ptr<GraphTwin> of(Process& process, const Executable& executable, CUgraph graph);
  GraphTwin(Process& process, const Executable& executable, CUgraph graph);

  // A change to one node of the program's graph is not repeated here.
  void noteChange() { pattern_ = {}; }
  // For a launch of the program's own graph, so that later collectives get their right numbers.
  void countCollectives();

  // Builds it for this window, if need be. Null, and the user is told why, if the program's own graph must be launched.
  Executable* prepare(Executable& original, ExchangeKeeper& keeper);
  CUgraphExec handle() const { return built_->handle.get(); }
  // For each launch: first the serials for its nodes' messages, and once those are sent, the saving.
  Serials beginLaunch();
  void endLaunch(CUstream stream);

  void dismantle() { built_.reset(); }

 private:
  struct Watched {
    CUgraphNode node = nullptr;
    KnownCommunicator* communicator = nullptr;
    ExchangeDrain::Entry entry;
  };
  struct Built {
    ExchangeKeeper* keeper = nullptr;
    message::Addressee window{};
    Executable executable;
    std::vector<Watched> watched;
    uint64_t bytes = 0;
    std::optional<ExchangeDrain::Place> place;  // that every launch writes to
    Owned<CUgraphExec> handle;
  };

  Owned<CUgraph> copyOf(CUgraph graph) const;
  std::optional<Built> build(const Executable& original, ExchangeKeeper& keeper) const;
  void addCopies(CUgraph graph, const DescribedGraph& described, const Built& built) const;

  Process& process_;
  Owned<CUgraph> pattern_;  // null if it could not be copied
  std::vector<KnownCommunicator*> collectives_;
  std::optional<Built> built_;
};

}  // namespace gpurr::inline recorder
