#include "replayer/simulator/sm_pool.h"

namespace gpurr::sim {
namespace {

// Both by SM id.
struct Tally {
  std::vector<uint32_t> room;
  std::vector<uint32_t> given;

  void give(SmId sm, uint32_t blocks) {
    room[number(sm)] -= blocks;
    given[number(sm)] += blocks;
  }
};

// Fills the SMs with the most room first, until they have as little room as the next ones.
void placeBlocks(Tally& tally, const std::vector<SmId>& sms, uint64_t blocks) {
  uint64_t total = 0;
  for (const SmId sm : sms) total += tally.room[number(sm)];
  if (total <= blocks) {
    for (const SmId sm : sms) tally.give(sm, tally.room[number(sm)]);
    return;
  }
  for (uint32_t level = std::ranges::max(tally.room); blocks > 0; --level) {
    for (const SmId sm : sms) {
      if (blocks == 0 || tally.room[number(sm)] != level) continue;
      tally.give(sm, 1);
      --blocks;
    }
  }
}

// The GPCs that have the most room for a cluster take turns. In each, it gets the roomiest SMs, one for each block.
std::vector<SmId> placeClusters(Tally& tally, std::vector<Topology::Gpc> gpcs, uint64_t blocks, uint32_t clusterSize) {
  const auto roomiestFirst = [&](SmId sm) { return std::pair(UINT32_MAX - tally.room[number(sm)], sm); };
  const auto sortFront = [&](Topology::Gpc& gpc) {
    std::ranges::partial_sort(gpc, gpc.begin() + clusterSize, {}, roomiestFirst);
  };
  std::erase_if(gpcs, [&](const Topology::Gpc& gpc) { return gpc.size() < clusterSize; });
  std::ranges::for_each(gpcs, sortFront);

  std::vector<SmId> smOfBlock;
  for (uint32_t level = std::ranges::max(tally.room); level > 0 && smOfBlock.size() < blocks;) {
    const size_t placedBefore = smOfBlock.size();
    for (Topology::Gpc& gpc : gpcs) {
      if (smOfBlock.size() >= blocks || tally.room[number(gpc[clusterSize - 1])] < level) continue;
      for (const SmId sm : std::span(gpc).first(clusterSize)) tally.give(smOfBlock.emplace_back(sm), 1);
      sortFront(gpc);
    }
    if (smOfBlock.size() == placedBefore) --level;
  }
  return smOfBlock;
}

// A negative count removes blocks, by unsigned wrap-around.
void add(SmResources& used, const SmResources& each, uint32_t count) {
  used = {used.blocks + count, used.warps + count * each.warps, used.registers + count * each.registers,
          used.sharedBytes + count * each.sharedBytes, used.barriers + count * each.barriers};
}

}  // namespace

// The lone TPCs come first, then the first SM of every other TPC, then the second.
Territory::Territory(const Partition& partition, const Topology& topology)
    : sms(partition.sms()), gpcs(partition.gpcShares()) {
  SmSet lone;
  for (const Topology::Gpc& gpc : topology.gpcs()) {
    for (const SmId sm : gpc) lone[number(sm)] = topology.isLoneTpc(gpc);
  }
  for (const SmId sm : sms) set.set(number(sm));
  std::ranges::stable_sort(sms, {}, [&](SmId sm) {
    const std::vector<SmId>& ofTpc = topology.tpcs()[number(topology.tpcOf(sm))].sms;
    return lone[number(sm)] ? -1 : std::ranges::find(ofTpc, sm) - ofTpc.begin();
  });
  std::ranges::stable_partition(gpcs, [&](const Topology::Gpc& gpc) { return lone.test(number(gpc.front())); });
}

void Wave::appendSmsTo(std::vector<SmId>& sms) const {
  sms.insert(sms.end(), smOfBlock.begin(), smOfBlock.end());
  for (uint32_t round = 0; round < mostOnOneSm && smOfBlock.empty(); ++round) {
    for (const Share& share : shares) {
      if (share.blocks > round) sms.push_back(share.sm);
    }
  }
}

SmPool::SmPool(const Profile& profile) : capacity_(resourcesOfSm(profile)), sms_(profile.smCount()) {}

uint32_t SmPool::roomOn(const Sm& sm, const Occupancy& occupancy) const {
  const SmResources& used = sm.used;
  if (used.blocks == 0) return occupancy.blocksPerSm;
  const SmResources& each = occupancy.perBlock;
  if (sm.configuration < occupancy.leastConfiguration) return 0;
  // Checks for a full SM first, because most are full and division is slow.
  if (used.warps + each.warps > capacity_.warps || used.registers + each.registers > capacity_.registers) return 0;
  const auto fitting = [](uint32_t available, uint32_t needed) {
    return needed == 0 ? UINT32_MAX : available / needed;
  };
  return std::min({occupancy.blocksPerSm, capacity_.blocks - used.blocks,
                   fitting(capacity_.warps - used.warps, each.warps),
                   fitting(capacity_.registers - used.registers, each.registers),
                   fitting(sm.configuration - used.sharedBytes, each.sharedBytes),
                   fitting(capacity_.barriers - used.barriers, each.barriers)});
}

Wave SmPool::choose(const Grid& grid, uint64_t blocks, const Territory& territory, const SmSet& barred) const {
  Tally tally{std::vector<uint32_t>(sms_.size()), std::vector<uint32_t>(sms_.size())};
  for (const SmId sm : territory.sms) {
    tally.room[number(sm)] = barred[number(sm)] ? 0 : roomOn(sms_[number(sm)], grid.occupancy);
  }
  Wave wave;
  if (std::ranges::max(tally.room) == 0) return wave;
  if (grid.clusterSize > 1) {
    wave.smOfBlock = placeClusters(tally, territory.gpcs, blocks, grid.clusterSize);
  } else {
    placeBlocks(tally, territory.sms, blocks);
  }

  wave.shares.reserve(territory.sms.size());
  for (const SmId sm : territory.sms) {
    const uint32_t given = tally.given[number(sm)];
    if (given > 0) wave.shares.push_back({sm, given});
    wave.blocks += given;
    wave.mostOnOneSm = std::max(wave.mostOnOneSm, given);
  }
  return wave;
}

void SmPool::occupy(const Wave& wave, const Occupancy& occupancy) {
  for (const auto [id, blocks] : wave.shares) {
    Sm& sm = sms_[number(id)];
    if (sm.used.blocks == 0) sm.configuration = occupancy.preferredConfiguration;
    add(sm.used, occupancy.perBlock, blocks);
  }
}

void SmPool::release(const Wave& wave, const Occupancy& occupancy) {
  for (const auto [id, blocks] : wave.shares) add(sms_[number(id)].used, occupancy.perBlock, -blocks);
}

}  // namespace gpurr::sim
