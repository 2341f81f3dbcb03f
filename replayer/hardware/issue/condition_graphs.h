// A kernel that sets the condition of a conditional node faults unless it runs in a graph that has that condition.
// The trace holds the bodies that ran, so in a replay such a kernel gets a graph of its own, whose conditions steer
// nothing. It has no while node, and so cannot loop.
#pragma once

#include "replayer/hardware/issue/batches.h"
#include "replayer/hardware/issue/issuer.h"
#include "replayer/hardware/issue/qmd_editor.h"

namespace gpurr::inline replayer {

bool needsConditions(const Operation& operation, const LoadedCode& code);

class ConditionGraphs {
 public:
  ConditionGraphs(const Driver& driver, const Device& device, Issuer& issuer)
      : driver_(driver), device_(device), issuer_(issuer) {}

  struct Graph {
    Launch launch;
    QmdEdits edits;
    CUstream stream = nullptr;
    std::optional<uint64_t> program;
    QmdOutcome outcome;
    Owned<CUgraphExec> executable;
  };

  // Before each batch. It ends the life of the graphs that were given out.
  void makeRoom();
  // For a step at this position in its batch. The GPU must not be held, since a new graph is uploaded.
  const Graph& prepare(const Operation& operation, size_t index, const QmdEdits& edits, CUstream stream);
  QmdOutcome launch(const Graph& graph) const;

 private:
  Graph make(const Operation& operation, const QmdEdits& edits, CUstream stream);
  void addConditions(CUgraph graph, uint32_t last) const;

  const Driver& driver_;
  const Device& device_;
  Issuer& issuer_;
  std::multimap<size_t, Graph> byIndex_;
};

}  // namespace gpurr::inline replayer
