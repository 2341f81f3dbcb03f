// The recorded program as a child process. Signals that are sent to gpurr are passed on to it.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "support/file.h"

namespace gpurr {

// Create it before any thread, which must inherit the blocked signals.
class Program : Immovable {
 public:
  Program(const std::vector<std::string>& command, const std::vector<std::string>& environment);
  ~Program();

  // Readable when handleSignal() has something to do.
  const File& signals() const { return signals_; }
  void handleSignal();

  std::optional<int> exitStatus() const { return exitStatus_; }
  // Whether a signal came when there was no program left to take it.
  bool wasInterrupted() const { return interrupted_; }

 private:
  sigset_t originalMask_{};
  File signals_;
  pid_t pid_ = 0;
  std::optional<int> exitStatus_;
  bool interrupted_ = false;
};

}  // namespace gpurr
