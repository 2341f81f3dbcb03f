// Makes executable graphs of replayed work. A graph's QMDs can be edited only while it is uploaded.
#pragma once

#include "driver/resources.h"
#include "gpu/qmd.h"

namespace gpurr::inline replayer {

// Of what `issue` gives to the stream.
Owned<CUgraph> captureGraph(const Driver& driver, CUstream stream, const std::function<void()>& issue);

// Shows `visit` each QMD that has blocks, in the driver's order, which is not that of the nodes. Waits for the stream.
Owned<CUgraphExec> uploadGraph(const Driver& driver, CUgraph graph, CUstream stream,
                               const std::function<void(std::byte* qmd, const QmdFields& fields)>& visit);

}  // namespace gpurr::inline replayer
