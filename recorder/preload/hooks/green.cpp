// Green contexts, and the events of whole contexts.
//
// Once the QMD callback has been used, the driver makes no more green contexts. So that the program runs on, it then
// gets a substitute, which is the primary context under another handle.

#include "recorder/preload/hooks/hooks.h"
#include "support/options.h"

namespace gpurr::inline recorder::hook {
namespace {

CUcontext contextOf(const Process& process, CUgreenCtx green) {
  if (const auto* substitute = process.greens.substituteAt(green)) return substitute->primary;
  CUcontext context = nullptr;
  process.driver.ctxFromGreenCtx(&context, green);
  return context;
}

void createSubstitute(Recorder& recorder, Call& call, CUgreenCtx* green, CUdevResourceDesc resources, CUdevice device) {
  Process& process = recorder.process();
  CUcontext primary = nullptr;
  process.driver.primaryCtxRetain(&primary, device);
  recorder.notePrimaryRetained(device);
  *green = process.greens.addSubstitute(primary, resources);
  call.answer(CUDA_SUCCESS);
  process.outbox.lose(Harm::measurement, "a green context was given the whole GPU");
  process.outbox.send(
      message::Notice{"the driver refuses green contexts once gpurr has seen QMDs, so this one gets the whole GPU; to "
                      "keep its SMs, open "
                      "the window later or record with {}",
                      Option::noQmd});
}

}  // namespace

void describeResources(Recorder& recorder, Call& call, const CUdevResourceDesc* description,
                       const CUdevResource* resources, unsigned count) {
  if (!call.succeeds()) return;
  CUdevResource sms{CU_DEV_RESOURCE_TYPE_SM};
  for (const CUdevResource& resource : std::span(resources, count)) {
    if (resource.type != CU_DEV_RESOURCE_TYPE_SM) continue;
    const unsigned earlier = sms.sm.smCount;
    sms = resource;
    sms.sm.smCount += earlier;
  }
  recorder.process().greens.describe(*description, sms);
}

void createGreenContext(Recorder& recorder, Call& call, CUgreenCtx* green, CUdevResourceDesc resources,
                        CUdevice device) {
  Process& process = recorder.process();
  if (call.forward() == CUDA_ERROR_NOT_SUPPORTED && process.tap.wasEverHeld())
    return createSubstitute(recorder, call, green, resources, device);
  if (!call.succeeds()) return;
  recorder.notePrimaryRetained(device);  // it keeps the primary context alive
  CUdevResource sms{};
  process.driver.greenCtxGetDevResource(*green, &sms, CU_DEV_RESOURCE_TYPE_SM);
  process.greens.add(contextOf(process, *green), {primaryContextOf(process.driver, device), device, sms.sm.smCount});
}

void destroyGreenContext(Recorder& recorder, Call& call, CUgreenCtx green) {
  Process& process = recorder.process();
  // The primary context stays retained, since the substitute's streams are in it.
  if (process.greens.substituteAt(green) != nullptr) return call.answer(CUDA_SUCCESS);
  CUcontext context = contextOf(process, green);
  const std::optional<LiveGreenContext> known = process.greens.find(context);
  process.streams.removeAllOf(context);
  process.greens.remove(context);
  if (known) releasePrimary(recorder, call, known->device);
}

void contextFromGreen(Recorder& recorder, Call& call, CUcontext* context, CUgreenCtx green) {
  const auto* substitute = recorder.process().greens.substituteAt(green);
  if (substitute == nullptr) return;
  *context = substitute->primary;
  call.answer(CUDA_SUCCESS);
}

void createGreenStream(Recorder& recorder, Call& call, CUstream* stream, CUgreenCtx green, unsigned flags,
                       int priority) {
  const auto* substitute = recorder.process().greens.substituteAt(green);
  if (substitute == nullptr) return;
  call.answer(CUDA_ERROR_INVALID_CONTEXT);
  const CurrentContext current(recorder.driver(), substitute->primary);
  call.answer(recorder.driver().streamCreateWithPriority.attempt(stream, flags, priority));
}

void getGreenResource(Recorder& recorder, Call& call, CUgreenCtx green, CUdevResource* resource,
                      CUdevResourceType type) {
  const auto* substitute = recorder.process().greens.substituteAt(green);
  if (substitute == nullptr) return;
  if (type == CU_DEV_RESOURCE_TYPE_SM) *resource = substitute->sms;
  call.answer(type == CU_DEV_RESOURCE_TYPE_SM ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED);
}

void getGreenId(Recorder& recorder, Call& call, CUgreenCtx green, unsigned long long* id) {
  if (recorder.process().greens.substituteAt(green) == nullptr) return;
  *id = number(addressOf(green));
  call.answer(CUDA_SUCCESS);
}

void recordContextEvent(Recorder& recorder, Call& call, CUcontext context, CUevent event) {
  if (!call.succeeds()) return;
  Process& process = recorder.process();
  const Recorder::Hold hold(recorder);
  const Window* window = hold.windowOf(process.greens.ownerOf(context != nullptr ? context : process.currentContext()));
  if (window == nullptr) return;
  if (context == nullptr) context = window->context();
  using How = message::Ordered::How;
  const message::Issue joiner = issuedNow(process.streams.joinerOf(context));
  const uint64_t handle = number(addressOf(event));
  for (const Serial stream : process.streams.serialsIn(context)) {
    window->outbox().send(message::Ordered{issuedNow(stream), How::recordEvent, handle});
    window->outbox().send(message::Ordered{joiner, How::waitForEvent, handle});
  }
  window->outbox().send(message::Ordered{joiner, How::recordEvent, handle});
}

void recordGreenEvent(Recorder& recorder, Call& call, CUgreenCtx green, CUevent event) {
  const Process& process = recorder.process();
  if (const auto* substitute = process.greens.substituteAt(green))
    call.answer(process.driver.ctxRecordEvent.attempt(substitute->primary, event));
  if (call.succeeds()) recordContextEvent(recorder, call, contextOf(process, green), event);
}

// Streams that are yet to be made wait too, which a trace can say only by having all later work wait.
void contextWaitsForEvent(Recorder& recorder, Call& call, CUcontext /*context*/, CUevent event) {
  hostWaitForEvent(recorder, call, event);
}

void greenWaitsForEvent(Recorder& recorder, Call& call, CUgreenCtx green, CUevent event) {
  const Process& process = recorder.process();
  if (const auto* substitute = process.greens.substituteAt(green))
    call.answer(process.driver.ctxWaitEvent.attempt(substitute->primary, event));
  hostWaitForEvent(recorder, call, event);
}

}  // namespace gpurr::inline recorder::hook
