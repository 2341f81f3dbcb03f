#include "recorder/preload/hooks.h"

namespace gpurr::hook {
namespace {

using message::MemoryKind;

void track(Recorder& recorder, const Recorder::Hold& held, LiveAllocation allocation, Window::Contents contents) {
  if (allocation.range.size == 0) return;
  allocation.serial = recorder.outbox().nextSerial();
  allocation.context = recorder.currentContext();
  recorder.memory().add(allocation);
  if (held.window == nullptr || !allocation.isVisibleIn(held.window->context())) return;
  if (allocation.kind == MemoryKind::global && recorder.streams().anyIsCapturing()) {
    throw unavailable("the global {} cannot be saved while a graph is being captured", allocation.symbol);
  }
  const OutsideCapture outside(recorder.driver());
  held.window->addAllocation(allocation, contents);
}

}  // namespace

void allocate(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size) {
  const Recorder::Hold held = recorder.hold();
  if (!call.succeeds()) return;
  track(recorder, held, {.kind = MemoryKind::device, .range = {*address, size}}, Window::Contents::fresh);
}

void allocatePitched(Recorder& recorder, Call& call, const DeviceAddress* address, const size_t* pitch,
                     size_t /*width*/, size_t height) {
  if (call.succeeds()) allocate(recorder, call, address, *pitch * height);
}

void allocatePinned(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size) {
  const Recorder::Hold held = recorder.hold();
  if (!call.succeeds()) return;
  track(recorder, held, {.kind = MemoryKind::pinned, .range = {*address, size}}, Window::Contents::fresh);
}

void pin(Recorder& recorder, Call& call, DeviceAddress address, size_t size, unsigned flags) {
  const Recorder::Hold held = recorder.hold();
  if (!call.succeeds()) return;
  if ((flags & CU_MEMHOSTREGISTER_IOMEMORY) != 0) {
    return recorder.outbox().lose(Harm::state, "the memory of another device is not recorded (cuMemHostRegister)");
  }
  track(recorder, held, {.kind = MemoryKind::pinned, .range = {address, size}}, Window::Contents::meaningful);
}

void getGlobal(Recorder& recorder, Call& call, const DeviceAddress* address, size_t* /*size*/, Handle owner,
               const char* name) {
  const Recorder::Hold held = recorder.hold();
  if (!call.succeeds() || address == nullptr || recorder.memory().containing(*address)) return;
  LiveAllocation global{.kind = MemoryKind::global, .module = recorder.code().moduleOf(owner), .symbol = name};
  // The program need not have asked for the size.
  recorder.driver().check(call.repeatWith(&global.range.start, &global.range.size, owner, name), "cuModuleGetGlobal");
  if (global.module == Serial::none) {
    return recorder.outbox().lose(Harm::state, format("the global {} is in code that gpurr did not see loaded", name));
  }
  track(recorder, held, global, Window::Contents::meaningful);
}

void release(Recorder& recorder, Call& call, DeviceAddress address) {
  const Recorder::Hold held = recorder.hold();
  const std::optional<LiveAllocation> allocation = recorder.memory().containing(address);
  if (!allocation || allocation->range.start != address || allocation->kind == MemoryKind::global) return;

  const bool isRecorded = held.window != nullptr && allocation->isVisibleIn(held.window->context());
  if (isRecorded && recorder.streams().anyIsCapturing()) {
    recorder.outbox().lose(Harm::work, "memory was freed while a graph was being captured");
  } else if (isRecorded) {
    // Forgotten first, so that a failure to read it leaves no freed memory on the books.
    recorder.memory().remove(*allocation);
    held.window->removeAllocation(*allocation);
    if (!call.succeeds()) throw unavailable("the driver refused to free memory that the trace shows as freed");
  }
  if (call.succeeds()) recorder.memory().remove(*allocation);
}

}  // namespace gpurr::hook
