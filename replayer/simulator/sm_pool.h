// The free resources of every SM, and where the card puts blocks.
#pragma once

#include <bitset>

#include "replayer/simulator/grid.h"

namespace gpurr::sim {

using SmSet = std::bitset<kMaxSms>;

// A partition's SMs in the order in which the card prefers them, where they have equal room.
struct Territory {
  Territory(const Partition& partition, const Topology& topology);

  SmSet set;
  std::vector<SmId> sms;
  std::vector<Topology::Gpc> gpcs;
};

// Blocks of one launch that start together and end together. The simulator's events are about these, so its work
// does not grow with the number of blocks.
struct Wave {
  struct Share {
    SmId sm{};
    uint32_t blocks = 0;
  };
  std::vector<Share> shares;
  std::vector<SmId> smOfBlock;  // only for clusters, whose blocks are not dealt out in turn
  uint64_t blocks = 0;
  uint32_t mostOnOneSm = 0;

  // By block.
  void appendSmsTo(std::vector<SmId>& sms) const;
};

class SmPool {
 public:
  explicit SmPool(const Profile& profile);

  // As many of `blocks` as fit now, outside `barred`. Each goes to the SM with the most room for it.
  Wave choose(const Grid& grid, uint64_t blocks, const Territory& territory, const SmSet& barred = {}) const;

  void occupy(const Wave& wave, const Occupancy& occupancy);
  void release(const Wave& wave, const Occupancy& occupancy);

 private:
  struct Sm {
    SmResources used;
    uint32_t configuration = 0;  // of shared memory; it can change only while the SM is idle
  };

  uint32_t roomOn(const Sm& sm, const Occupancy& occupancy) const;

  SmResources capacity_;
  std::vector<Sm> sms_;
};

}  // namespace gpurr::sim
