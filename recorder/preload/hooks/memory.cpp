#include <algorithm>

#include "recorder/preload/hooks/hooks.h"

namespace gpurr::inline recorder::hook {
namespace {

using Contents = Window::Contents;
using message::MemoryKind;

// `settle` makes sure that the GPU is done with the memory.
using Settle = std::function<void(Window&)>;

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

// It is forgotten first, so that freed memory is not still listed if reading it fails.
void untrack(Process& process, const Recorder::Hold& hold, const LiveAllocation& allocation, const Settle& settle) {
  process.memory.remove(allocation);
  for (const auto& window : hold.windows()) {
    if (!window->sees(allocation)) continue;
    if (window->withData()) settle(*window);
    window->removeAllocation(allocation);
  }
}

void byWaitingForGpu(Window& window) { window.awaitGpu(); }

// A pool hands memory on in stream order, so that stream is all there is to wait for.
Settle byWaitingFor(CUstream stream) {
  return [stream](Window& window) { window.await(stream); };
}

// The trace frees the private allocation, and makes a shared one with the same bytes.
void markShared(Process& process, const Recorder::Hold& hold, const AddressRange& range) {
  for (std::optional<LiveAllocation> live = process.memory.containing(range.start);
       live && live->range.start < range.end(); live = process.memory.containing(live->range.end())) {
    if (live->isShared) continue;
    LiveAllocation shared = *live;
    shared.isShared = true;
    process.memory.add(shared);
    for (const auto& window : hold.windows()) {
      if (!window->sees(shared)) continue;
      if (window->withData()) window->awaitGpu();
      window->removeAllocation(*live);
      window->addAllocation(shared, Contents::meaningful);
    }
  }
}

// The process that owns it may have filled it already.
void trackImported(Recorder& recorder, Call& call, LiveAllocation allocation, const DeviceAddress* address) {
  Process& process = recorder.process();
  const Recorder::Hold hold(recorder);
  if (!call.succeeds() || process.memory.containing(*address)) return;
  CUdeviceptr start = 0;
  process.driver.memGetAddressRange(&start, &allocation.range.size, number(*address));
  process.driver.ctxGetDevice(&allocation.device);
  allocation.range.start = DeviceAddress{start};
  allocation.isShared = true;
  track(process, hold, allocation, Contents::meaningful);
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

void releaseWhere(Recorder& recorder, const Recorder::Hold& hold,
                  const std::function<bool(const LiveAllocation&)>& isGone) {
  Process& process = recorder.process();
  const std::vector<LiveAllocation> gone = process.memory.select(isGone);
  for (const LiveAllocation& allocation : gone) process.memory.remove(allocation);
  for (const LiveAllocation& allocation : gone) untrack(process, hold, allocation, byWaitingForGpu);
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
  track(process, hold, allocation, Contents::fresh, byWaitingFor(stream));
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
  // If a kernel of its module had run in the window, it would be known already.
  track(process, hold, global, Contents::meaningful);
}

void release(Recorder& recorder, Call& call, DeviceAddress address) {
  releaseAfter(byWaitingForGpu, recorder, call, address);
}

void releaseInStream(Recorder& recorder, Call& call, DeviceAddress address, CUstream given) {
  CUstream stream = call.stream(given);
  if (!recorder.process().streams.isCapturing(stream)) releaseAfter(byWaitingFor(stream), recorder, call, address);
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
  // Memory that its GPU can no longer read is gone, as far as a trace is concerned.
  for (const CUmemAccessDesc& revoked : std::span(access, access != nullptr ? count : 0)) {
    if (revoked.location.type != CU_MEM_LOCATION_TYPE_DEVICE || revoked.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE)
      continue;
    releaseWhere(recorder, hold, [&](const LiveAllocation& live) {
      return live.kind == MemoryKind::mapped && live.device == revoked.location.id &&
             AddressRange{address, size}.contains(live.range);
    });
  }
  if (!call.succeeds()) return;
  const bool reachesHost = std::ranges::any_of(std::span(access, count), [](const CUmemAccessDesc& granted) {
    return granted.location.type != CU_MEM_LOCATION_TYPE_DEVICE && granted.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  });
  if (reachesHost) markShared(process, hold, {address, size});
  for (const CUmemAccessDesc& granted : std::span(access, count)) {
    if (granted.location.type != CU_MEM_LOCATION_TYPE_DEVICE || granted.flags == CU_MEM_ACCESS_FLAGS_PROT_NONE)
      continue;
    for (const MappingRegistry::Mapped& mapped : process.mappings.within({address, size})) {
      if (process.memory.containing(mapped.range.start)) continue;
      track(process, hold,
            {.kind = MemoryKind::mapped,
             .range = mapped.range,
             .device = granted.location.id,
             .isShared = mapped.isShared || reachesHost},
            Contents::meaningful);
    }
  }
}

void exportMemory(Recorder& recorder, Call& call, const void* /*handle*/, DeviceAddress address) {
  if (call.succeeds()) markShared(recorder.process(), Recorder::Hold(recorder), {address, 1});
}

// The handle is passed by value, on the stack, where the call's later words carry it on.
void openSharedMemory(Recorder& recorder, Call& call, const DeviceAddress* address) {
  trackImported(recorder, call, {.kind = MemoryKind::device}, address);
}

void importFromPool(Recorder& recorder, Call& call, const DeviceAddress* address) {
  trackImported(recorder, call, {.kind = MemoryKind::pooled}, address);
}

void exportHandle(Recorder& recorder, Call& call, const void* /*shareable*/, CUmemGenericAllocationHandle memory) {
  if (!call.succeeds()) return;
  for (const AddressRange& range : recorder.process().mappings.share(memory))
    markShared(recorder.process(), Recorder::Hold(recorder), range);
}

void importHandle(Recorder& recorder, Call& call, const CUmemGenericAllocationHandle* memory) {
  if (call.succeeds()) recorder.process().mappings.share(*memory);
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

}  // namespace gpurr::inline recorder::hook
