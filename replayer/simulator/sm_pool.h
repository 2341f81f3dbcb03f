// The free resources of every SM, and where the block scheduler puts blocks.
#pragma once

#include <bitset>
#include <vector>

#include "gpu/occupancy.h"
#include "gpu/partition.h"

namespace gpurr {

using SmSet = std::bitset<kMaxSms>;

// Blocks of one launch that start together and end together. The simulator's events are about these, so its work
// does not grow with the number of blocks.
struct Wave {
  struct Share {
    SmId sm{};
    uint32_t blocks = 0;
  };
  std::vector<Share> shares;  // by SM id
  uint64_t blocks = 0;
  uint32_t mostOnOneSm = 0;
};

class SmPool {
 public:
  explicit SmPool(const Profile& profile);

  struct Demand {
    Occupancy occupancy;
    uint32_t clusterSize = 1;
    const Partition* partition = nullptr;
  };
  // As many of `blocks` as fit now, outside `barred`. Each goes to the SM with the most room for it.
  Wave choose(const Demand& demand, uint64_t blocks, const SmSet& barred = {}) const;

  void occupy(const Wave& wave, const SmResources& perBlock);
  void release(const Wave& wave, const SmResources& perBlock);

 private:
  uint32_t roomOn(SmId sm, const Occupancy& occupancy) const;

  SmResources capacity_;
  std::vector<SmResources> free_;
};

}  // namespace gpurr
