#include "recorder/preload/hooks.h"

namespace gpurr::hook {
namespace {

// Null if the device has none at present.
CUcontext primaryContextOf(const Driver& driver, CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  CUcontext context = nullptr;
  if (driver.primaryCtxGetState.succeeds(device, &flags, &active) && active != 0 &&
      driver.primaryCtxRetain.succeeds(&context, device)) {
    driver.primaryCtxRelease.attempt(device);
  }
  return context;
}

}  // namespace

void startProfiler(Recorder& recorder, Call& call) {
  if (call.succeeds()) recorder.profilerStarted();
}

void stopProfiler(Recorder& recorder, Call& /*call*/) { recorder.profilerStopped(); }

void setLimit(Recorder& recorder, Call& call, CUlimit limit, size_t value) {
  if (call.succeeds()) recorder.outbox().send(message::LimitSet{limit, value});
}

void destroyContext(Recorder& recorder, Call& call, CUcontext context) {
  recorder.contextWillDie(context);
  if (call.succeeds()) recorder.contextDied(context);
}

void retainPrimary(Recorder& recorder, Call& call, CUcontext* /*context*/, CUdevice device) {
  if (call.succeeds()) recorder.notePrimaryRetained(device);
}

void releasePrimary(Recorder& recorder, Call& call, CUdevice device) {
  if (recorder.isLastPrimaryRelease(device)) resetPrimary(recorder, call, device);
}

void resetPrimary(Recorder& recorder, Call& call, CUdevice device) {
  CUcontext context = primaryContextOf(recorder.driver(), device);
  if (context == nullptr) return;
  recorder.contextWillDie(context);
  if (call.succeeds() && primaryContextOf(recorder.driver(), device) == nullptr) recorder.contextDied(context);
}

}  // namespace gpurr::hook
