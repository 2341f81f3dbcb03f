// Everything about a launch that decides where its blocks can run.
#pragma once

#include <compare>
#include <cstdint>

namespace gpurr::inline gpu {

struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  uint64_t volume() const { return uint64_t{x} * y * z; }
  auto operator<=>(const Dim3&) const = default;
};

constexpr int32_t kDefaultCarveout = -1;

struct LaunchShape {
  Dim3 grid;  // in blocks, also for cluster launches
  Dim3 block;
  Dim3 cluster;
  uint32_t registers = 0;    // per thread
  uint32_t sharedBytes = 0;  // static and dynamic, without what the driver reserves
  int32_t carveoutPercent = kDefaultCarveout;
  bool cooperative = false;
  uint32_t barriers = 1;  // how many of the SM's barriers each block uses

  uint64_t blocks() const { return grid.volume(); }
  uint64_t clusterSize() const { return cluster.volume(); }
  auto operator<=>(const LaunchShape&) const = default;
};

}  // namespace gpurr::inline gpu
