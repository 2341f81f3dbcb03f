// The free resources of every SM, and where the card puts blocks.
#pragma once

#include "replayer/simulator/cost.h"
#include "replayer/simulator/territory.h"

namespace gpurr::sim {

// SMs of one bank, each with as many blocks or with room for as many.
struct Share {
  uint64_t sms = 0;
  uint32_t bank = 0;
  uint32_t blocks = 0;

  bool meets(const SmSet& set) const { return (sms & set.banks[bank]) != 0; }
};

// Blocks of one launch that start together and end together. The simulator's events are about these, so its work
// does not grow with the number of blocks.
struct Wave {
  std::vector<Share> shares;
  std::vector<SmId> smOfBlock;  // only for clusters, whose blocks are not dealt out in turn
  uint64_t blocks = 0;

  // By block.
  void appendSmsTo(std::vector<SmId>& sms, const Territory& territory) const;
};

// SMs that hold the same are kept as one group, so the work does not grow with the number of SMs either.
class SmPool {
 public:
  explicit SmPool(const Profile& profile);

  // As many of `blocks` as fit now, outside `barred`. Each goes to the SM with the most room for it.
  Wave choose(const Grid& grid, uint64_t blocks, const Territory& territory, const SmSet& barred = {});

  void occupy(const Wave& wave, const Cost& cost) { change(wave, cost, 1); }
  void release(const Wave& wave, const Cost& cost) { change(wave, cost, UINT32_MAX); }

  // The sum of the speeds of the wave's blocks, where a block on an SM that its own kernel fills has a speed of one.
  double paceOf(const Wave& wave, const Grid& grid) const;

 private:
  struct Group {
    uint64_t sms = 0;
    SmResources used;
    uint32_t clusteredBlocks = 0;
    uint32_t configuration = 0;  // of shared memory; it can change only while an SM is idle
    uint32_t load = 0;           // how full it is, in whole units, so that a release undoes an occupation exactly
  };

  uint32_t roomOn(const Group& group, const Grid& grid) const;
  // A `sign` of minus one removes blocks, by unsigned wrap-around.
  void change(const Wave& wave, const Cost& cost, uint32_t sign);

  SmResources capacity_;
  std::vector<std::vector<Group>> banks_;
  // Scratch space, kept to save allocations.
  std::vector<Share> rooms_;
  std::vector<uint32_t> smsWithRoom_;
  std::vector<Group> changed_;
};

}  // namespace gpurr::sim
