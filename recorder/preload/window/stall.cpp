#include "recorder/preload/window/stall.h"

#include "support/units.h"

namespace gpurr::inline recorder {
namespace {

// A window has one for each allocation and free, and most take microseconds.
constexpr Nanoseconds kShortestWithinWindow = std::chrono::milliseconds(10);

}  // namespace

Stall::Stall(When when, Nanoseconds limit) : when_(when), limit_(limit) {
  if (outermost_ == nullptr) outermost_ = this;
}

Stall::~Stall() {
  if (outermost_ == this) outermost_ = nullptr;
}

void Stall::report(const Outbox& window) const {
  if (outermost_ == this && window.settings().withData && (when_ != When::within || length() >= kShortestWithinWindow))
    window.send(message::Saved{when_, length(), copied_});
}

Nanoseconds Stall::timeLeft() {
  return outermost_ != nullptr ? outermost_->limit_ - outermost_->length() : Nanoseconds::max();
}

void Stall::requireTimeLeft() {
  if (timeLeft() <= Nanoseconds(0))
    throw PauseTooLong(format("the program would have paused for over {}", formatDuration(outermost_->limit_)));
}

void Stall::noteCopied(uint64_t bytes) {
  if (outermost_ != nullptr) outermost_->copied_ += bytes;
}

}  // namespace gpurr::inline recorder
