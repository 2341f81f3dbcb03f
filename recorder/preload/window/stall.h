// A stretch in which this thread holds the program up. It is measured, and it has the limit that the user gave.
#pragma once

#include "recorder/preload/state/outbox.h"

namespace gpurr::inline recorder {

using When = message::Saved::When;

class PauseTooLong : public Error {
 public:
  explicit PauseTooLong(const std::string& why) : Error(ErrorKind::unavailable, why) {}
};

// One that begins within another is a part of that.
class Stall : Immovable {
 public:
  Stall(When when, Nanoseconds limit);
  ~Stall();

  Nanoseconds length() const { return hostNow() - began_; }
  // Puts it into a window's trace.
  void report(const Outbox& window) const;

  // These concern the thread's present stall, and allow anything if it has none.
  static Nanoseconds timeLeft();
  static void requireTimeLeft();
  static void noteCopied(uint64_t bytes);

 private:
  static inline thread_local Stall* outermost_ = nullptr;

  When when_;
  Nanoseconds limit_;
  Nanoseconds began_ = hostNow();
  uint64_t copied_ = 0;
};

}  // namespace gpurr::inline recorder
