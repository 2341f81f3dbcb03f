// What a launch inherits from its stream and context. A trace keeps that as attributes of the launch.
#pragma once

#include <atomic>

#include "recorder/preload/state/described_launch.h"

namespace gpurr::inline recorder {

class StreamAttributes {
 public:
  static constexpr std::array<uint32_t, 4> kInherited = {
      CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, CU_LAUNCH_ATTRIBUTE_PRIORITY, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
      CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN};

  // One of those, of any stream.
  void noteSet(uint32_t id) { everSet_ |= 1U << id; }
  void notePersistingL2Reset() { everSet_ |= 1U << kResetBit; }

  // Few programs set any. For the others, this costs one memory read.
  void addTo(DescribedLaunch& launch, const Driver& driver, CUstream stream) {
    if (everSet_.load(std::memory_order_relaxed) != 0) [[unlikely]]
      askAndAddTo(launch, driver, stream);
  }

 private:
  static constexpr uint32_t kResetBit = 31;

  void askAndAddTo(DescribedLaunch& launch, const Driver& driver, CUstream stream);

  std::atomic<uint32_t> everSet_ = 0;  // by id
};

}  // namespace gpurr::inline recorder
