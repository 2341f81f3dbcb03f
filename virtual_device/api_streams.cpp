// Entry points: streams, events and waiting.

#include <atomic>

#include "virtual_device/gpu.h"

using namespace gpurr;
using namespace gpurr::virtual_device;

namespace {

constexpr int kHighestPriority = -5;

struct Event {
  bool isTimed = false;
  Completion recorded;
};

Event& eventAt(CUevent event) {
  require(event != nullptr, CUDA_ERROR_INVALID_HANDLE);
  return *reinterpret_cast<Event*>(event);
}

Nanoseconds timeOf(CUevent handle) {
  const Event& event = eventAt(handle);
  require(event.isTimed && event.recorded != nullptr, CUDA_ERROR_INVALID_HANDLE);
  require(event.recorded->has_value(), CUDA_ERROR_NOT_READY);
  return event.recorded->value_or(Nanoseconds());
}

Queue& uncaptured(Gpu& gpu, CUstream stream) {
  Queue& queue = gpu.queueOf(stream);
  if (gpu.captures().contains(&queue))
    gpu.configuration().reportLoss("the virtual device captures no events or host functions");
  require(!gpu.captures().contains(&queue), CUDA_ERROR_NOT_SUPPORTED);
  return queue;
}

// The legacy stream is complete only when the streams that it waits for are.
Completion endOf(Gpu& gpu, CUstream stream) {
  Queue& queue = gpu.queueOf(stream);
  return &queue == &gpu.queues().legacy() && queue.commands.empty() ? gpu.queues().submit(queue, {}) : queue.last;
}

}  // namespace

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return serveInContext([&](Gpu& gpu) {
    *stream = reinterpret_cast<CUstream>(
        &gpu.queues().create((flags & CU_STREAM_NON_BLOCKING) == 0, std::clamp(priority, kHighestPriority, 0)));
  });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return serveInContext([&](Gpu&) {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = kHighestPriority;
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) { return cuStreamCreateWithPriority(stream, flags, 0); }

// Its queue stays, since what is in it must still run.
CUresult cuStreamDestroy(CUstream stream) {
  return serve([&](Gpu& gpu) {
    require(stream != nullptr, CUDA_ERROR_INVALID_HANDLE);
    gpu.captures().erase(&gpu.queueOf(stream));
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return serveInContext([&](Gpu& gpu) {
    const Queue& queue = gpu.queueOf(stream);
    *context = queue.green != nullptr ? queue.green : gpu.contextOf(queue.card);
  });
}

// No queue is ever removed, so no address recurs.
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return serve([&](Gpu& gpu) { *id = number(addressOf(&gpu.queueOf(stream))); });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return serve([&](Gpu& gpu) { *flags = gpu.queueOf(stream).isBlocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING; });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return serve([&](Gpu& gpu) { *priority = gpu.queueOf(stream).priority; });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return serveInContext([&](Gpu& gpu) { gpu.queues().wait(endOf(gpu, stream)); });
}

CUresult cuStreamQuery(CUstream stream) {
  return serveInContext([&](Gpu& gpu) { require(gpu.queues().poll(gpu.queueOf(stream).last), CUDA_ERROR_NOT_READY); });
}

CUresult cuCtxSynchronize() {
  return serveInContext([](Gpu& gpu) {
    require(gpu.captures().empty(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    gpu.queues().waitForAll();
  });
}

extern "C" CUresult cuCtxSynchronize_v2(CUcontext /*context*/) { return cuCtxSynchronize(); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return serveInContext([&](Gpu& gpu) { gpu.queues().submit(uncaptured(gpu, stream), {}, {eventAt(event).recorded}); });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return serveInContext([&](Gpu& gpu) {
    gpu.queues().submit(uncaptured(gpu, stream), [=](const Turn& turn) {
      function(data);
      return turn.start;
    });
  });
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned /*flags*/) {
  return serveInContext([&](Gpu& gpu) {
    require(address % sizeof value == 0);
    gpu.queues().submit(gpu.queueOf(stream), [&gpu, address, value](const Turn& turn) {
      std::byte* word = gpu.memory().view({DeviceAddress{address}, sizeof value}).data();
      std::atomic_ref(*reinterpret_cast<uint32_t*>(word)).store(value);
      return turn.start;
    });
  });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return serveInContext([&](Gpu& gpu) {
    require(flags == CU_STREAM_WAIT_VALUE_GEQ || flags == CU_STREAM_WAIT_VALUE_EQ, CUDA_ERROR_NOT_SUPPORTED);
    gpu.queues().submit(gpu.queueOf(stream), [&gpu, address, value, flags](const Turn& turn) {
      const auto lead = static_cast<int32_t>(
          loadUnaligned<uint32_t>(gpu.memory().view({DeviceAddress{address}, sizeof value}).data()) - value);
      return lead == 0 || (lead > 0 && flags == CU_STREAM_WAIT_VALUE_GEQ) ? std::optional(turn.start) : std::nullopt;
    });
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return serveInContext(
      [&](Gpu&) { *event = reinterpret_cast<CUevent>(new Event{(flags & CU_EVENT_DISABLE_TIMING) == 0, {}}); });
}

CUresult cuEventDestroy(CUevent event) {
  return serve([&](Gpu&) { delete &eventAt(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return serveInContext([&](Gpu& gpu) { eventAt(event).recorded = gpu.queues().submit(uncaptured(gpu, stream), {}); });
}

// A green context's handle is its context's too.
CUresult cuGreenCtxRecordEvent(CUgreenCtx green, CUevent event) {
  return serve([&](Gpu& gpu) {
    Queues& queues = gpu.queues();
    eventAt(event).recorded =
        queues.submit(queues.create(false, 0), {}, queues.unfinished(reinterpret_cast<CUcontext>(green)));
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return serve([&](Gpu& gpu) { gpu.queues().wait(eventAt(event).recorded); });
}

CUresult cuEventQuery(CUevent event) {
  return serve([&](Gpu& gpu) { require(gpu.queues().poll(eventAt(event).recorded), CUDA_ERROR_NOT_READY); });
}

// Newer toolkits call a second version by this name.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return serve(
      [&](Gpu&) { *milliseconds = std::chrono::duration<float, std::milli>(timeOf(end) - timeOf(start)).count(); });
}

extern "C" CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime(milliseconds, start, end);
}
