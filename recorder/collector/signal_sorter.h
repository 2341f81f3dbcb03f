// Tells a signal that was sent to the whole process group, which the program got too, from one that must be passed on.
// The kernel does not say which it was. But the collector and its caller are both in the group, so a signal to the
// group arrives twice: directly, and relayed by the caller.
#pragma once

#include <optional>
#include <vector>

#include "support/basics.h"

namespace gpurr::inline recorder {

class SignalSorter {
 public:
  using Clock = std::chrono::steady_clock;
  enum class Route : uint8_t { direct, relayed };
  struct Sorted {
    int signal = 0;
    bool wentToGroup = false;
  };

  // If the caller relays nothing, every direct signal is taken to have gone to the group.
  explicit SignalSorter(bool callerRelays) : callerRelays_(callerRelays) {}

  void add(int signal, Route route, Clock::time_point now);
  // The next signal whose kind is known by now.
  std::optional<Sorted> take(Clock::time_point now);
  bool isEmpty() const { return waiting_.empty(); }

 private:
  struct Waiting {
    Sorted sorted;
    Route route{};
    Clock::time_point due;
  };

  bool callerRelays_;
  std::vector<Waiting> waiting_;
};

}  // namespace gpurr::inline recorder
