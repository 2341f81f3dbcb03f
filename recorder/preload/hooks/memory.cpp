#include "recorder/preload/hooks/hooks.h"

namespace gpurr::hook {
namespace {

using Contents = Window::Contents;
using message::MemoryKind;

// `settle` makes sure that the GPU is done with the memory.
using Settle = std::function<void(const Window&)>;

void track(Process& process, const Recorder::Hold& hold, LiveAllocation allocation, Contents contents,
           const Settle& settle = {}) {
  if (allocation.range.size == 0) return;
  allocation.serial = nextSerial();
  if (!allocation.belongsToDevice()) allocation.context = process.currentContext();
  process.memory.add(allocation);
  for (const auto& window : hold.windows()) {
    if (!window->sees(allocation)) continue;
    if (settle && window->withData()) settle(*window);
    window->addAllocation(allocation, contents);
  }
}

// It is forgotten first, so that a failure to read it leaves no freed memory on the books.
void untrack(Process& process, const Recorder::Hold& hold, const LiveAllocation& allocation, const Settle& settle) {
  process.memory.remove(allocation);
  for (const auto& window : hold.windows()) {
    if (!window->sees(allocation)) continue;
    if (window->withData() && !allocation.isHostWritable()) settle(*window);
    window->removeAllocation(allocation);
  }
}

Settle byWaitingForGpu(Process& process) {
  return [&process](const Window& window) { waitForGpu(process, window); };
}

// A pool hands memory on in stream order, so that stream is all there is to wait for.
Settle byWaitingFor(CUstream stream, const Driver& driver) {
  return [stream, &driver](const Window& /*window*/) {
    const OutsideCapture outside(driver);
    driver.streamSynchronize(stream);
  };
}

void allocateAs(MemoryKind kind, Recorder& recorder, Call& call, const DeviceAddress* address, size_t size) {
  const Recorder::Hold hold(recorder);
  if (call.succeeds()) track(recorder.process(), hold, {.kind = kind, .range = {*address, size}}, Contents::fresh);
}

void releaseAfter(const Settle& settle, Recorder& recorder, Call& call, DeviceAddress address) {
  Process& process = recorder.process();
  const Recorder::Hold hold(recorder);
  const std::optional<LiveAllocation> allocation = process.memory.containing(address);
  if (!allocation || allocation->range.start != address || allocation->kind == MemoryKind::global) return;
  untrack(process, hold, *allocation, settle);
  if (call.succeeds()) return;
  process.memory.add(*allocation);
  throw unavailable("the driver refused to free memory that the trace shows as freed");
}

}  // namespace

void waitForGpu(const Process& process, const Window& window) {
  if (process.streams.anyIsCapturing())
    throw unavailable("waiting for the GPU would ruin the graph that is being captured");
  const CurrentContext current(process.driver, window.context());
  process.driver.ctxSynchronize();
}

void releaseWhere(Recorder& recorder, const Recorder::Hold& hold,
                  const std::function<bool(const LiveAllocation&)>& isGone) {
  Process& process = recorder.process();
  const std::vector<LiveAllocation> gone = process.memory.select(isGone);
  for (const LiveAllocation& allocation : gone) process.memory.remove(allocation);
  for (const LiveAllocation& allocation : gone) untrack(process, hold, allocation, byWaitingForGpu(process));
}

void allocate(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size) {
  allocateAs(MemoryKind::device, recorder, call, address, size);
}

void allocatePinned(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size) {
  allocateAs(MemoryKind::pinned, recorder, call, address, size);
}

void allocateManaged(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size) {
  allocateAs(MemoryKind::managed, recorder, call, address, size);
}

void allocatePitched(Recorder& recorder, Call& call, const DeviceAddress* address, const size_t* pitch,
                     size_t /*width*/, size_t height) {
  if (call.succeeds()) allocate(recorder, call, address, *pitch * height);
}

void allocateInStream(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size, CUstream given) {
  Process& process = recorder.process();
  CUstream stream = call.stream(given);
  const Recorder::Hold hold(recorder);
  if (!call.succeeds() || process.streams.isCapturing(stream)) return;
  LiveAllocation allocation{.kind = MemoryKind::pooled, .range = {*address, size}};
  const CurrentContext current(process.driver, recorder.contextOf(stream));
  process.driver.ctxGetDevice(&allocation.device);
  track(process, hold, allocation, Contents::fresh, byWaitingFor(stream, process.driver));
}

void allocateFromPool(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size, CUmemoryPool /*pool*/,
                      CUstream stream) {
  allocateInStream(recorder, call, address, size, stream);
}

void pin(Recorder& recorder, Call& call, DeviceAddress address, size_t size, unsigned flags) {
  Process& process = recorder.process();
  const Recorder::Hold hold(recorder);
  if (!call.succeeds()) return;
  if ((flags & CU_MEMHOSTREGISTER_IOMEMORY) != 0) {
    return process.outbox.lose(Harm::state, "the memory of another device is not recorded (cuMemHostRegister)");
  }
  track(process, hold, {.kind = MemoryKind::pinned, .range = {address, size}}, Contents::meaningful);
}

void getGlobal(Recorder& recorder, Call& call, const DeviceAddress* address, size_t* /*size*/, Handle owner,
               const char* name) {
  Process& process = recorder.process();
  const Recorder::Hold hold(recorder);
  if (!call.succeeds() || address == nullptr || process.memory.containing(*address)) return;
  LiveAllocation global{.kind = MemoryKind::global, .module = process.code.moduleOf(owner), .symbol = name};
  // The program need not have asked for the size.
  process.driver.check(call.repeatWith(&global.range.start, &global.range.size, owner, name), "cuModuleGetGlobal");
  if (global.module == Serial::none) {
    return process.outbox.lose(Harm::state, format("the global {} is in code that gpurr did not see loaded", name));
  }
  // Had a kernel of its module run in the window, it would be known already.
  track(process, hold, global, Contents::meaningful);
}

void release(Recorder& recorder, Call& call, DeviceAddress address) {
  releaseAfter(byWaitingForGpu(recorder.process()), recorder, call, address);
}

void releaseInStream(Recorder& recorder, Call& call, DeviceAddress address, CUstream given) {
  CUstream stream = call.stream(given);
  if (!recorder.process().streams.isCapturing(stream))
    releaseAfter(byWaitingFor(stream, recorder.driver()), recorder, call, address);
}

void map(Recorder& recorder, Call& call, DeviceAddress address, size_t size, size_t /*offset*/,
         CUmemGenericAllocationHandle memory) {
  Process& process = recorder.process();
  if (call.succeeds() && process.mappings.add({address, size}, memory)) {
    process.outbox.lose(Harm::state, "memory that is mapped at two addresses is not recorded (cuMemMap)");
  }
}

void releaseHandle(Recorder& recorder, Call& /*call*/, CUmemGenericAllocationHandle memory) {
  recorder.process().mappings.forgetHandle(memory);
}

// The memory may have been mapped before, or by another process, so it is never cleared.
void setAccess(Recorder& recorder, Call& call, DeviceAddress address, size_t size, const CUmemAccessDesc* access,
               size_t count) {
  Process& process = recorder.process();
  const Recorder::Hold hold(recorder);
  if (!call.succeeds()) return;
  for (const CUmemAccessDesc& granted : std::span(access, count)) {
    if (granted.location.type != CU_MEM_LOCATION_TYPE_DEVICE || granted.flags == CU_MEM_ACCESS_FLAGS_PROT_NONE)
      continue;
    for (const AddressRange& range : process.mappings.within({address, size})) {
      if (process.memory.containing(range.start)) continue;
      track(process, hold, {.kind = MemoryKind::mapped, .range = range, .device = granted.location.id},
            Contents::meaningful);
    }
  }
}

void unmap(Recorder& recorder, Call& call, DeviceAddress address, size_t size) {
  const Recorder::Hold hold(recorder);
  const AddressRange range{address, size};
  recorder.process().mappings.remove(range);
  releaseWhere(recorder, hold, [&](const LiveAllocation& live) {
    return live.kind == MemoryKind::mapped && range.contains(live.range);
  });
  call.forward();
}

}  // namespace gpurr::hook
