// Lets the caller of a long call end it early, as Python does on Ctrl-C. The library installs no signal handler.
#pragma once

#include <chrono>
#include <functional>

#include "support/basics.h"

namespace gpurr {

// While one exists, long work on its thread calls `check` about twenty times a second. To end the work, `check` throws
// anything but an Error.
class Interruptible : Immovable {
 public:
  explicit Interruptible(std::function<void()> check);
  ~Interruptible();

 private:
  friend void interruptionPoint();

  std::function<void()> check_;
  std::chrono::steady_clock::time_point nextCheck_;
  Interruptible* outer_;
};

// For loops that can run for long. Not for destructors, since it may throw.
void interruptionPoint();

}  // namespace gpurr
