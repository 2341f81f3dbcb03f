#include "replayer/simulator/sm_pool.h"

#include <algorithm>

namespace gpurr {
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

// Like water: the SMs with the most room fill until they are level with the next, ties going to the lowest id.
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

// GPCs take turns. In each, a cluster gets the SMs with the most room, one for each of its blocks.
void placeClusters(Tally& tally, std::vector<Topology::Gpc> gpcs, uint64_t blocks, uint32_t clusterSize) {
  const auto roomiestFirst = [&](SmId sm) { return std::pair(UINT32_MAX - tally.room[number(sm)], sm); };
  for (bool placedAny = true; placedAny;) {
    placedAny = false;
    for (Topology::Gpc& gpc : gpcs) {
      if (blocks < clusterSize || gpc.size() < clusterSize) continue;
      std::ranges::partial_sort(gpc, gpc.begin() + clusterSize, {}, roomiestFirst);
      if (tally.room[number(gpc[clusterSize - 1])] == 0) continue;
      for (const SmId sm : std::span(gpc).first(clusterSize)) tally.give(sm, 1);
      blocks -= clusterSize;
      placedAny = true;
    }
  }
}

}  // namespace

SmPool::SmPool(const Profile& profile) : capacity_(resourcesOfSm(profile)), free_(profile.smCount(), capacity_) {}

uint32_t SmPool::roomOn(SmId sm, const Occupancy& occupancy) const {
  const SmResources& free = free_[number(sm)];
  if (free.blocks == capacity_.blocks) return occupancy.blocksPerSm;
  const SmResources& each = occupancy.perBlock;
  const auto fitting = [](uint32_t available, uint32_t needed) {
    return needed == 0 ? UINT32_MAX : available / needed;
  };
  return std::min({occupancy.blocksPerSm, free.blocks, fitting(free.warps, each.warps),
                   fitting(free.registers, each.registers), fitting(free.sharedBytes, each.sharedBytes)});
}

Wave SmPool::choose(const Demand& demand, uint64_t blocks, const SmSet& barred) const {
  const std::vector<SmId>& sms = demand.partition->sms();
  Tally tally{std::vector<uint32_t>(free_.size()), std::vector<uint32_t>(free_.size())};
  for (const SmId sm : sms) tally.room[number(sm)] = barred[number(sm)] ? 0 : roomOn(sm, demand.occupancy);
  if (demand.clusterSize > 1) {
    placeClusters(tally, demand.partition->gpcShares(), blocks, demand.clusterSize);
  } else {
    placeBlocks(tally, sms, blocks);
  }

  Wave wave;
  wave.shares.reserve(sms.size());
  for (const SmId sm : sms) {
    const uint32_t given = tally.given[number(sm)];
    if (given > 0) wave.shares.push_back({sm, given});
    wave.blocks += given;
    wave.mostOnOneSm = std::max(wave.mostOnOneSm, given);
  }
  return wave;
}

void SmPool::occupy(const Wave& wave, const SmResources& perBlock) {
  for (const auto [sm, blocks] : wave.shares) {
    SmResources& free = free_[number(sm)];
    free = {free.blocks - blocks, free.warps - blocks * perBlock.warps, free.registers - blocks * perBlock.registers,
            free.sharedBytes - blocks * perBlock.sharedBytes};
  }
}

void SmPool::release(const Wave& wave, const SmResources& perBlock) {
  for (const auto [sm, blocks] : wave.shares) {
    SmResources& free = free_[number(sm)];
    free = {free.blocks + blocks, free.warps + blocks * perBlock.warps, free.registers + blocks * perBlock.registers,
            free.sharedBytes + blocks * perBlock.sharedBytes};
  }
}

}  // namespace gpurr
