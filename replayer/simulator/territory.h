// Sets of SMs. An SM is named by its rank in the order in which the card prefers SMs that have equal room.
#pragma once

#include <array>

#include "gpu/partition.h"

namespace gpurr::sim {

// A bank is 64 SMs of consecutive ranks, so that a set of them is one word.
constexpr uint32_t kSmsInBank = 64;

struct SmSet {
  std::array<uint64_t, kMaxSms / kSmsInBank> banks{};

  void add(uint32_t rank) { banks[rank / kSmsInBank] |= uint64_t{1} << rank % kSmsInBank; }
  void add(const SmSet& other) {
    for (size_t bank = 0; bank < banks.size(); ++bank) banks[bank] |= other.banks[bank];
  }
  bool empty() const { return !meets(*this); }
  bool meets(const SmSet& other) const {
    uint64_t common = 0;
    for (size_t bank = 0; bank < banks.size(); ++bank) common |= banks[bank] & other.banks[bank];
    return common != 0;
  }
};

// A partition by ranks.
struct Territory {
  Territory(const Partition& partition, const Topology& topology);

  SmSet set;
  std::vector<std::vector<uint32_t>> gpcs;  // in the order of preference; each is ordered by SM id
  std::vector<SmId> idOfRank;               // for the whole GPU
};

}  // namespace gpurr::sim
