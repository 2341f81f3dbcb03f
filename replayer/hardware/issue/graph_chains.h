// Launches the nodes of recorded graphs as graphs again, since kernels follow each other more closely there.
#pragma once

#include "replayer/hardware/issue/batches.h"
#include "replayer/hardware/issue/issuer.h"
#include "replayer/hardware/issue/stand_in_stage.h"

namespace gpurr::inline replayer {

// Consecutive steps of a batch: kernel nodes in one stream, with no edge to or from the middle.
struct Chain {
  size_t first = 0;
  size_t count = 0;
};

std::vector<Chain> findChains(const Plan& plan, const Batch& batch, const std::vector<bool>& isAwaited,
                              const LoadedCode& code);

// Gives `edit` each node's QMD with its index in `steps`; the edits stay for as long as the graph. Nothing if the
// driver's QMDs cannot be matched to the nodes.
std::optional<Owned<CUgraphExec>> uploadChain(const Driver& driver, Issuer& issuer, const Trace& trace,
                                              std::span<const Step> steps, const StandInStage& standIns,
                                              CUstream stream,
                                              const std::function<void(size_t node, std::byte* qmd)>& edit);

}  // namespace gpurr::inline replayer
