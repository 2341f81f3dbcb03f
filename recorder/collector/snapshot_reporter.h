// Tells the user how the saving of a window's memory goes.
#pragma once

#include "recorder/collector/session.h"

namespace gpurr::inline recorder {

class SnapshotReporter {
 public:
  // Says how large it is and how long it should take, and warns if the disk might not hold it.
  SnapshotReporter(Session& session, const std::string& path, uint64_t bytes, bool programWaits);

  void saved(uint64_t bytes);

 private:
  using Clock = std::chrono::steady_clock;

  Session& session_;
  uint64_t total_;
  uint64_t saved_ = 0;
  Clock::time_point began_ = Clock::now();
  Clock::time_point lastTold_ = began_;
};

}  // namespace gpurr::inline recorder
