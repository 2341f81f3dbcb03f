// A GPU as gpurr found it on this machine, and what works on it.
#pragma once

#include <array>
#include <string>

#include "gpu/topology.h"
#include "support/error.h"

namespace gpurr::inline gpu {

// Names a card across processes, whatever CUDA_VISIBLE_DEVICES says in each.
using DeviceUuid = std::array<char, 16>;

struct Discovery {
  Device device;
  uint32_t driverVersion = 0;
  DeviceUuid uuid{};
  std::string sharing;  // "MPS" or "MIG" if the GPU is divided in that way
  bool hasTimestamps = false;
  std::string qmdLayout;        // empty if QMDs cannot be seen or are of an unknown layout
  std::string whyNoPartitions;  // empty if the topology was measured

  bool hasGreenContexts() const { return driverVersion >= 12050; }
  void requirePartitions() const {
    if (!whyNoPartitions.empty()) throw unavailable("this GPU's QMDs cannot be masked: {}", whyNoPartitions);
  }
};

}  // namespace gpurr::inline gpu
