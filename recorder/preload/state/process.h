// All that the library tracks about the process, whether or not a window is open.
#pragma once

#include <shared_mutex>

#include "recorder/preload/graphs/graph_registry.h"
#include "recorder/preload/peers/peer_kernels.h"
#include "recorder/preload/qmd/qmd_tap.h"
#include "recorder/preload/state/code_registry.h"
#include "recorder/preload/state/mapping_registry.h"
#include "recorder/preload/state/memory_registry.h"
#include "recorder/preload/state/stream_attributes.h"
#include "recorder/preload/state/stream_registry.h"
#include "recorder/preload/state/texture_registry.h"
#include "recorder/preload/window/gpu_waiter.h"

namespace gpurr::inline recorder {

struct Process : Immovable {
  explicit Process(File socket) : channel(std::move(socket)) {}

  // Null if the thread has none. For a green context, this is the primary one.
  CUcontext currentContext() const {
    CUcontext context = nullptr;
    driver.ctxGetCurrent.attempt(&context);
    return greens.ownerOf(context);
  }

  const Driver driver{kRealDriver};
  Channel channel;
  const Outbox outbox{channel};
  QmdTap tap{driver, outbox};
  MemoryRegistry memory;
  PeerKernels peers{driver, channel.settings(), memory};
  CodeRegistry code{driver, outbox, peers};
  GpuWaiter waiter{driver};
  GreenRegistry greens;
  StreamRegistry streams{driver, outbox, greens};
  StreamAttributes streamAttributes;
  MappingRegistry mappings;
  TextureRegistry textures;
  GraphRegistry graphs;
  // Shared while the recorder waits for the whole GPU, which would ruin a capture that began meanwhile.
  std::shared_mutex captureStart;
  // The program has used calls that gpurr does not follow, so a mapping may be of a kind that kernels cannot read.
  std::atomic<bool> hasUnknownState = false;
};

// While a thread captures a graph, the driver refuses some calls from every thread that has not asked for this.
class OutsideCapture : Immovable {
 public:
  explicit OutsideCapture(const Driver& driver) : driver_(driver) { driver_.exchangeCaptureMode.attempt(&mode_); }
  ~OutsideCapture() { driver_.exchangeCaptureMode.attempt(&mode_); }

 private:
  const Driver& driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace gpurr::inline recorder
