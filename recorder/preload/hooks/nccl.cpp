// The recorder as NCCL's profiler plugin. That is the only way to learn which communicator is which across ranks.
// Versions 4 and 5 of the interface serve NCCL 2.27 and later.

#include "recorder/preload/peers/nccl_work.h"
#include "recorder/preload/window/recorder.h"

namespace gpurr::inline recorder {
namespace {

constexpr int kSuccess = 0;
constexpr int kCollectiveCalls = 1 << 9;

// The start of an event of that type.
struct CollectiveCall {
  uint64_t type;
  void* parent;
  int rank;
  const char* function;
  size_t count;
  const char* elementType;
  int root;
  void* stream;
  bool isCaptured;
};

void* announce(uint64_t id, int size, int rank, bool announcesCalls) noexcept {
  try {
    Recorder* recorder = Recorder::ofThisProcess();
    if (recorder == nullptr) return nullptr;
    return &recorder->process().peers.communicators().announce(
        {id, static_cast<uint32_t>(rank), static_cast<uint32_t>(size)}, announcesCalls);
  } catch (const std::exception&) {
    return nullptr;  // its launches are then of a communicator without an id
  }
}

int start4(void** communicator, int* events, const char* /*name*/, uint64_t id, int /*nodes*/, int size, int rank) {
  *communicator = announce(id, size, rank, false);
  *events = 0;
  return kSuccess;
}

int start5(void** communicator, uint64_t id, int* events, const char* /*name*/, int /*nodes*/, int size, int rank) {
  *communicator = announce(id, size, rank, true);
  *events = kCollectiveCalls;
  return kSuccess;
}

int ignoreEvent(void* /*communicator*/, void** handle, const void* /*event*/) {
  *handle = nullptr;
  return kSuccess;
}

int noteEvent(void* communicator, void** handle, const void* any) {
  const auto* event = static_cast<const CollectiveCall*>(any);
  *handle = nullptr;
  if (communicator == nullptr || event->type != kCollectiveCalls) return kSuccess;
  try {
    if (const std::optional<NcclCall> call = ncclCallNamed(event->function, event->elementType))
      static_cast<KnownCommunicator*>(communicator)->noteCall(*call, event->count, event->isCaptured);
  } catch (const std::exception&) {
    return kSuccess;  // out of memory, which NCCL need not suffer for
  }
  return kSuccess;
}

int succeed() { return kSuccess; }

}  // namespace

#pragma GCC visibility push(default)
template <class Start>
struct NcclPlugin {
  const char* name;
  Start* start;
  int (*startEvent)(void*, void**, const void*);
  int (*stopEvent)();
  int (*noteState)();
  int (*finish)();
};

extern const NcclPlugin<decltype(start4)> kPlugin4 asm("ncclProfiler_v4");
extern const NcclPlugin<decltype(start5)> kPlugin5 asm("ncclProfiler_v5");
#pragma GCC visibility pop
const NcclPlugin<decltype(start4)> kPlugin4{"gpurr", start4, ignoreEvent, succeed, succeed, succeed};
const NcclPlugin<decltype(start5)> kPlugin5{"gpurr", start5, noteEvent, succeed, succeed, succeed};

}  // namespace gpurr::inline recorder
