// The program's executable graphs.
#pragma once

#include "recorder/preload/graphs/conditionals.h"
#include "recorder/preload/graphs/graph_outline.h"
#include "recorder/preload/graphs/sent_graphs.h"

namespace gpurr::inline recorder {

class GraphTwin;

class GraphRegistry {
 public:
  // CUDA lets only one thread use an executable graph at a time, so this needs no lock of its own.
  struct Executable {
    Serial serial = nextSerial();
    cuuint64_t flags = 0;  // that it was instantiated with
    DescribedGraph graph;
    std::shared_ptr<BodyLog> log;              // if it has conditional nodes
    std::vector<AddressRange> allocated;       // by its last launch, and not freed by that
    std::optional<GraphOutline> knownOutline;  // whoever changes the graph resets it
    LastSending lastSending;
    std::shared_ptr<GraphTwin> twin;  // if it talks to other GPUs

    const GraphOutline& outline() { return knownOutline ? *knownOutline : knownOutline.emplace(graph); }
    bool has(CUgraphInstantiate_flags flag) const { return (flags & flag) != 0; }
  };

  void add(CUgraphExec handle, Executable executable);
  void remove(CUgraphExec handle);
  // If it was not seen to be instantiated, the first gives null and the second throws.
  std::shared_ptr<Executable> find(CUgraphExec handle) const;
  std::shared_ptr<Executable> at(CUgraphExec handle) const;

  ConditionalRegistry& conditionals() { return conditionals_; }

 private:
  mutable std::mutex mutex_;
  std::map<CUgraphExec, std::shared_ptr<Executable>> executables_;
  ConditionalRegistry conditionals_;
};

}  // namespace gpurr::inline recorder
