#include "replayer/hardware/issue/graph_upload.h"

#include "driver/qmd_subscription.h"

namespace gpurr::inline replayer {

Owned<CUgraph> captureGraph(const Driver& driver, CUstream stream, const std::function<void()>& issue) {
  CUgraph captured = nullptr;
  driver.streamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
  try {
    issue();
  } catch (const std::exception&) {
    if (driver.streamEndCapture.succeeds(stream, &captured)) driver.graphDestroy.attempt(captured);
    throw;
  }
  driver.streamEndCapture(stream, &captured);
  return {captured, [&driver](CUgraph made) { driver.graphDestroy.attempt(made); }};
}

Owned<CUgraphExec> uploadGraph(const Driver& driver, CUgraph graph, CUstream stream,
                               const std::function<void(std::byte* qmd, const QmdFields& fields)>& visit) {
  const QmdInterception seeing([&](std::byte* qmd) {
    const QmdLayout* layout = QmdLayout::ofLive(qmd);
    if (layout == nullptr) return;
    // The driver adds one without blocks.
    if (const QmdFields fields = layout->decode({qmd, layout->bytes()}); fields.shape.blocks() > 0) visit(qmd, fields);
  });
  // A captured node has the priority of its launch, or else of the stream.
  Owned<CUgraphExec> executable = instantiate(driver, graph, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
  driver.graphUpload(executable.get(), stream);
  driver.streamSynchronize(stream);
  return executable;
}

}  // namespace gpurr::inline replayer
