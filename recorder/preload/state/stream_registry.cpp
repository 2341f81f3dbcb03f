#include "recorder/preload/state/stream_registry.h"

#include <algorithm>

namespace gpurr::inline recorder {

namespace {

bool isDefault(CUstream stream) { return stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD; }

}  // namespace

CUcontext StreamRegistry::contextOf(CUstream stream) const {
  CUcontext context = nullptr;
  // The first is cheaper.
  const bool isKnown =
      isDefault(stream) ? driver_.ctxGetCurrent.succeeds(&context) : driver_.streamGetCtx.succeeds(stream, &context);
  return isKnown ? context : nullptr;
}

StreamRegistry::Key StreamRegistry::keyOf(CUstream stream) const {
  CUcontext context = isDefault(stream) ? contextOf(stream) : nullptr;
  return {stream, stream == CU_STREAM_PER_THREAD ? threadNumber() : 0,
          greens_.ownerOf(context) != context ? context : nullptr};
}

[[gnu::noinline]] Serial StreamRegistry::serialOf(CUstream stream) {
  const Key key = keyOf(stream);
  const std::scoped_lock lock(mutex_);
  if (const auto known = serials_.find(key); known != serials_.end()) return known->second.serial;

  CUcontext context = contextOf(stream);
  const std::optional<LiveGreenContext> green = greens_.find(context);
  // A trace has one legacy stream. As a blocking one, a green context's default stream stays in order with it.
  message::StreamSeen seen{nextSerial(), stream == CU_STREAM_LEGACY && !green, isDefault(stream)};
  if (green) seen.smCount = green->smCount;
  if (!isDefault(stream)) {
    unsigned flags = 0;
    driver_.streamGetFlags(stream, &flags);
    driver_.streamGetPriority(stream, &seen.priority);
    seen.isBlocking = (flags & CU_STREAM_NON_BLOCKING) == 0;
  }
  outbox_.send(seen);
  serials_[key] = {seen.stream, context};
  return seen.stream;
}

std::vector<Serial> StreamRegistry::serialsIn(CUcontext context) {
  const std::scoped_lock lock(mutex_);
  std::vector<Serial> serials;
  for (const auto& [key, described] : serials_) {
    if (described.context == context || greens_.ownerOf(described.context) == context)
      serials.push_back(described.serial);
  }
  return serials;
}

Serial StreamRegistry::laneOf(Serial stream, uint32_t lane) {
  if (lane == 0) return stream;
  const std::scoped_lock lock(mutex_);
  Serial& serial = lanes_[{stream, lane}];
  if (serial != Serial::none) return serial;
  const auto trunk = std::ranges::find(serials_, stream, [](const auto& entry) { return entry.second.serial; });
  const auto green = trunk != serials_.end() ? greens_.find(trunk->second.context) : std::nullopt;
  outbox_.send(message::StreamSeen{.stream = serial = nextSerial(), .smCount = green ? green->smCount : 0});
  return serial;
}

void StreamRegistry::remove(CUstream stream) {
  const std::scoped_lock lock(mutex_);
  serials_.erase(keyOf(stream));
  capturing_.erase(keyOf(stream));
  captures_ = capturing_.size();
  generation_.advance();
}

void StreamRegistry::removeAllOf(CUcontext context) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(serials_, [&](const auto& entry) { return entry.second.context == context; });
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
  if (!anyIsCapturing()) [[likely]]
    return false;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver_.streamIsCapturing.succeeds(stream, &status) && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace gpurr::inline recorder
