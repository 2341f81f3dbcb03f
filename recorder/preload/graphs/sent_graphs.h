// Decides whether a launch of a graph sends its nodes. A server's would otherwise push the program out of the CPU's
// caches at every token.
#pragma once

#include <atomic>

#include "recorder/preload/state/outbox.h"

namespace gpurr::inline recorder {

// How a graph was last recorded. Whoever changes the graph resets it.
struct LastSending {
  Serial snapshot{};
  Serial stream{};
  uint32_t thread = 0;
  bool isKept = false;
};

// One for each window.
class SentGraphs {
 public:
  using Nodes = message::GraphBegan::Nodes;

  // A trace may start here, and then knows no graph.
  void noteSnapshot();
  // For a graph of `count` nodes that send the same at each launch. Updates `last`.
  Nodes choose(LastSending& last, const message::Issue& launch, size_t count, const Channel& channel);

 private:
  Serial snapshot_ = nextSerial();
  std::atomic<size_t> keptNodes_ = 0;
};

}  // namespace gpurr::inline recorder
