// One of gpurr's own programs, as a child of whatever process uses the library. No signal handler is installed, and
// no other child is waited for.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "support/basics.h"

namespace gpurr {

class ChildProcess : Immovable {
 public:
  struct Options {
    // From the caller's number to the child's. A descriptor may keep its number.
    std::vector<std::pair<int, int>> descriptors;
    // Otherwise the child starts with no signal blocked or ignored.
    bool inheritsSignals = false;
    std::optional<std::vector<std::string>> environment;  // the default is the caller's
  };
  // Both are empty if the caller's own handling of SIGCHLD took the status first.
  struct Ending {
    std::optional<int> exitStatus;
    std::optional<int> signal;
  };

  // `arguments` begins with the name that the child sees as its own. Throws if it cannot be started.
  ChildProcess(const std::string& path, const std::vector<std::string>& arguments, const Options& options);
  // Kills the child if it still runs.
  ~ChildProcess();

  pid_t pid() const { return pid_; }
  // Does not wait. Empty while the child runs.
  std::optional<Ending> ending();
  Ending wait();
  // Empty if the child still runs after that time.
  std::optional<Ending> waitAtMost(Nanoseconds time);
  void kill();

 private:
  void reap(int flags);

  pid_t pid_ = 0;
  std::optional<Ending> ending_;
};

}  // namespace gpurr
