// The recorded program as a child process. A signal that is sent to the collector's caller reaches it once.
#pragma once

#include <sys/types.h>

#include "recorder/collector/caller_link.h"
#include "recorder/collector/signal_sorter.h"

namespace gpurr::inline recorder {

// Create it before any thread, which must inherit the blocked signals. They stay blocked until the collector ends.
class Program : Immovable {
 public:
  Program(const Order& order, const std::vector<std::string>& environment);

  // Readable when handleSignals() has something to do. It also has while isSortingSignals().
  const File& signals() const { return signals_; }
  bool isSortingSignals() const { return !sorter_.isEmpty(); }
  void addRelayedSignal(int signal);
  void handleSignals();

  std::optional<int> exitStatus() const { return exitStatus_; }
  // Whether a signal came when there was no program left to take it.
  bool wasInterrupted() const { return interrupted_; }

 private:
  void reapChildren();

  File signals_;
  SignalSorter sorter_;
  pid_t pid_ = 0;
  std::optional<int> exitStatus_;
  bool interrupted_ = false;
};

}  // namespace gpurr::inline recorder
