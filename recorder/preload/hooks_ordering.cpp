#include "recorder/preload/hooks.h"

namespace gpurr::hook {
namespace {

using How = message::Ordered::How;

// The call is forwarded first and without a hold, since it may block for as long as it likes.
void orderStream(Recorder& recorder, Call& call, How how, CUstream given, CUevent event = nullptr) {
  if (!call.succeeds()) return;
  CUstream stream = call.stream(given);
  const Recorder::Hold held = recorder.holdForOrdering(stream);
  if (held.window == nullptr) return;
  recorder.outbox().send(
      message::Ordered{issuedNow(recorder.streams().serialOf(stream)), how, number(addressOf(event))});
}

void orderHost(Recorder& recorder, Call& call, How how, CUevent event = nullptr) {
  if (!call.succeeds()) return;
  const Recorder::Hold held = recorder.hold();
  if (held.window != nullptr) recorder.outbox().send(message::Ordered{issuedNow(), how, number(addressOf(event))});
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

void destroyStream(Recorder& recorder, Call& /*call*/, CUstream stream) { recorder.streams().remove(stream); }

void beginCapture(Recorder& recorder, Call& call, CUstream stream) {
  const Recorder::Hold held = recorder.hold();
  if (call.succeeds()) recorder.streams().beginCapture(call.stream(stream));
}

// A capture ends even when the call reports that it was ruined.
void endCapture(Recorder& recorder, Call& call, CUstream stream) {
  call.forward();
  if (!recorder.streams().isCapturing(call.stream(stream))) recorder.streams().endCapture(call.stream(stream));
}

}  // namespace gpurr::hook
