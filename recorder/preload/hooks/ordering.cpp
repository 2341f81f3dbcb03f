#include "recorder/preload/hooks/hooks.h"

namespace gpurr::inline recorder::hook {
namespace {

using How = message::Ordered::How;

// The call may block for any time, so it is forwarded before the lock is taken.
void orderStream(Recorder& recorder, Call& call, How how, CUstream given, CUevent event = nullptr) {
  if (!call.succeeds()) return;
  CUstream stream = call.stream(given);
  const Recorder::Hold hold(recorder);
  if (const Window* window = recorder.windowFor(hold, stream)) {
    window->outbox().send(
        message::Ordered{issuedNow(recorder.process().streams.serialOf(stream)), how, number(addressOf(event))});
  }
}

// Every window is told. Only the event's own window knows the event, and an extra wait does no harm.
void orderHost(Recorder& recorder, Call& call, How how, CUevent event = nullptr) {
  if (!call.succeeds()) return;
  const Recorder::Hold hold(recorder);
  for (const auto& window : hold.windows())
    window->outbox().send(message::Ordered{issuedNow(), how, number(addressOf(event))});
}

}  // namespace

void recordEvent(Recorder& recorder, Call& call, CUevent event, CUstream stream) {
  orderStream(recorder, call, How::recordEvent, stream, event);
}

void waitForEvent(Recorder& recorder, Call& call, CUstream stream, CUevent event) {
  orderStream(recorder, call, How::waitForEvent, stream, event);
}

void hostWaitForStream(Recorder& recorder, Call& call, CUstream stream) {
  orderStream(recorder, call, How::hostWaitForStream, stream);
}

void hostWaitForEvent(Recorder& recorder, Call& call, CUevent event) {
  orderHost(recorder, call, How::hostWaitForEvent, event);
}

void hostWaitForDevice(Recorder& recorder, Call& call) { orderHost(recorder, call, How::hostWaitForDevice); }

void destroyStream(Recorder& recorder, Call& call, CUstream stream) {
  StreamRegistry& streams = recorder.process().streams;
  const bool wasAnyCapturing = streams.anyIsCapturing();
  streams.remove(stream);
  if (wasAnyCapturing && call.succeeds()) recorder.captureEnded();
}

void beginCapture(Recorder& recorder, Call& call, CUstream stream) {
  const Recorder::Hold hold(recorder);
  const std::scoped_lock notWhileWaiting(recorder.process().captureStart);
  if (call.succeeds()) recorder.process().streams.beginCapture(call.stream(stream));
}

// A capture ends even when the call reports that it was ruined.
void endCapture(Recorder& recorder, Call& call, CUstream stream) {
  call.forward();
  StreamRegistry& streams = recorder.process().streams;
  if (!streams.isCapturing(call.stream(stream))) streams.endCapture(call.stream(stream));
  recorder.captureEnded();
}

}  // namespace gpurr::inline recorder::hook
