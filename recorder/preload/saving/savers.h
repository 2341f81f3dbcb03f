// The process's memory savers. A context gets one if it has enough memory for that to pay.
#pragma once

#include "recorder/preload/saving/memory_saver.h"

namespace gpurr::inline recorder {

// Null if the device has none at present.
CUcontext primaryContextOf(const Driver& driver, CUdevice device);

class Savers : Immovable {
 public:
  // Less than this is read plainly in some 30 ms.
  static constexpr uint64_t kLeastWorthStaging = 64 * kMiB;

  explicit Savers(Process& process) : process_(process) {}

  // Null if the context is to do without. The context must not die meanwhile.
  std::shared_ptr<MemorySaver> of(CUcontext context, CUdevice device);
  // Of every context that has memory.
  std::vector<std::shared_ptr<MemorySaver>> all();

  // Hold the result until the registries have forgotten the context, or it could get another saver.
  std::unique_lock<std::mutex> contextWillDie(CUcontext context);
  void stopAll();

 private:
  Process& process_;
  std::mutex contextsMutex_;
  std::mutex mutex_;
  std::map<CUcontext, std::shared_ptr<MemorySaver>> byContext_;
  std::atomic<bool> isStopped_ = false;
};

}  // namespace gpurr::inline recorder
