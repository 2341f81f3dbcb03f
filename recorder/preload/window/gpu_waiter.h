// Waits for the GPU, with a time limit. Its work may itself wait for something that the program has yet to do, such as
// writing a value or raising a flag, and the program cannot do that while the recorder holds it up.
#pragma once

#include <future>
#include <map>
#include <mutex>

#include "driver/driver.h"

namespace gpurr::inline recorder {

class Stalled : public Error {
 public:
  explicit Stalled(const std::string& why) : Error(ErrorKind::unavailable, why) {}
};

class GpuWaiter : Immovable {
 public:
  explicit GpuWaiter(const Driver& driver) : driver_(driver) {}

  // Such a wait is the likeliest cause of a stall, so the recorder then gives up sooner.
  void noteWaitForValue() { mayWaitForValue_ = true; }
  Nanoseconds patience() const;

  // Both throw Stalled, and the second also PauseTooLong.
  void await(CUstream stream) const;
  void await(CUcontext context);

  // Whether the GPU is still busy with what the last wait gave up on.
  bool isStalled(CUcontext context);

 private:
  Stalled stall() const;

  const Driver& driver_;
  std::atomic<bool> mayWaitForValue_ = false;
  std::mutex mutex_;
  std::map<CUcontext, std::future<CUresult>> unfinished_;
};

}  // namespace gpurr::inline recorder
