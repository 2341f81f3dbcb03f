#include "recorder/preload/state/stream_registry.h"

namespace gpurr {

[[gnu::noinline]] Serial StreamRegistry::serialOf(CUstream stream) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = serials_.find(keyOf(stream)); known != serials_.end()) return known->second;

  message::StreamSeen seen{nextSerial(), stream == CU_STREAM_LEGACY, stream == CU_STREAM_PER_THREAD};
  if (!seen.isLegacy && !seen.isBlocking) {
    unsigned flags = 0;
    driver_.streamGetFlags(stream, &flags);
    driver_.streamGetPriority(stream, &seen.priority);
    seen.isBlocking = (flags & CU_STREAM_NON_BLOCKING) == 0;
  }
  outbox_.send(seen);
  return serials_[keyOf(stream)] = seen.stream;
}

Serial StreamRegistry::laneOf(Serial stream, uint32_t lane) {
  if (lane == 0) return stream;
  const std::scoped_lock lock(mutex_);
  Serial& serial = lanes_[{stream, lane}];
  if (serial == Serial::none) outbox_.send(message::StreamSeen{serial = nextSerial()});
  return serial;
}

void StreamRegistry::remove(CUstream stream) {
  const std::scoped_lock lock(mutex_);
  serials_.erase(keyOf(stream));
  capturing_.erase(keyOf(stream));
  captures_ = capturing_.size();
  generation_.advance();
}

void StreamRegistry::clear() {
  const std::scoped_lock lock(mutex_);
  serials_.clear();
  generation_.advance();
}

void StreamRegistry::beginCapture(CUstream stream) {
  const std::scoped_lock lock(mutex_);
  capturing_.insert(keyOf(stream));
  captures_ = capturing_.size();
}

void StreamRegistry::endCapture(CUstream stream) {
  const std::scoped_lock lock(mutex_);
  capturing_.erase(keyOf(stream));
  captures_ = capturing_.size();
}

// Other streams join a capture through events, so only the driver knows which take part.
bool StreamRegistry::isCapturing(CUstream stream) const {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return anyIsCapturing() && driver_.streamIsCapturing.succeeds(stream, &status) &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace gpurr
