// Lets a sweep end early, and keep what it has measured.
#pragma once

#include "support/error.h"
#include "support/interruption.h"

namespace gpurr::inline analysis {

// Returns whether the work came to its end. `isInterrupted` may be empty.
inline bool untilInterrupted(const std::function<bool()>& isInterrupted, const std::function<void()>& work) {
  struct Stop : std::exception {};
  std::optional<Interruptible> scope;
  if (isInterrupted) {
    scope.emplace([&] {
      if (isInterrupted()) throw Stop();
    });
  }
  try {
    work();
    return true;
  } catch (const Stop&) {
    return false;
  } catch (const Error&) {
    // Ctrl-C also ends the process that replays on a GPU.
    if (!isInterrupted || !isInterrupted()) throw;
    return false;
  }
}

inline Error interruptedTooEarly() { return unavailable("the sweep was interrupted before its first result"); }

}  // namespace gpurr::inline analysis
