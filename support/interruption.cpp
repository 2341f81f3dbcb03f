#include "support/interruption.h"

#include <utility>

namespace gpurr {
namespace {

constexpr std::chrono::milliseconds kBetweenChecks(50);

thread_local Interruptible* innermost = nullptr;

}  // namespace

Interruptible::Interruptible(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost, this)) {}

Interruptible::~Interruptible() { innermost = outer_; }

void interruptionPoint() {
  if (innermost == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < innermost->nextCheck_) return;
  innermost->nextCheck_ = now + kBetweenChecks;
  innermost->check_();
}

}  // namespace gpurr
