#include "replayer/simulator/sm_pool.h"

#include <bit>
#include <span>

namespace gpurr::sim {
namespace {

constexpr uint32_t kFullLoad = 1 << 20;
constexpr size_t kUsualShares = 8;

uint32_t loadOfBlock(const Grid& grid) { return kFullLoad / grid.occupancy.blocksPerSm; }

uint32_t countOf(uint64_t sms) { return static_cast<uint32_t>(std::popcount(sms)); }

uint64_t firstOf(uint64_t sms, uint64_t count) {
  if (count >= countOf(sms)) return sms;
  uint64_t rest = sms;
  for (; count > 0; --count) rest &= rest - 1;
  return sms & ~rest;
}

std::vector<uint32_t> blocksByRank(std::span<const Share> shares, const Territory& territory) {
  std::vector<uint32_t> blocks(territory.idOfRank.size());
  for (const Share& share : shares) {
    for (uint64_t sms = share.sms; sms != 0; sms &= sms - 1)
      blocks[share.bank * kSmsInBank + std::countr_zero(sms)] += share.blocks;
  }
  return blocks;
}

void give(Wave& wave, const Share& given) {
  if (given.sms == 0 || given.blocks == 0) return;
  wave.blocks += uint64_t{given.blocks} * countOf(given.sms);
  for (Share& share : wave.shares) {
    if (share.bank != given.bank || share.blocks != given.blocks) continue;
    share.sms |= given.sms;
    return;
  }
  wave.shares.push_back(given);
}

// Fills the SMs with the most room first, until they have as little room as the next ones. `rooms` is ordered by bank.
void placeBlocks(Wave& wave, std::span<const Share> rooms, uint64_t blocks, std::vector<uint32_t>& smsWithRoom) {
  uint32_t level = std::ranges::max(rooms, {}, &Share::blocks).blocks;  // the room that is left on the roomiest SMs
  smsWithRoom.assign(level + 1, 0);
  for (const Share& room : rooms) smsWithRoom[room.blocks] += countOf(room.sms);
  for (uint64_t atLevel = 0; level > 0 && (atLevel += smsWithRoom[level]) <= blocks; --level) blocks -= atLevel;

  // The blocks that are left go to the first of those SMs.
  while (!rooms.empty()) {
    const uint32_t bank = rooms.front().bank;
    uint64_t roomiest = 0;
    size_t inBank = 0;
    for (; inBank < rooms.size() && rooms[inBank].bank == bank; ++inBank)
      roomiest |= rooms[inBank].blocks >= level ? rooms[inBank].sms : 0;
    const uint64_t withOneMore = level > 0 ? firstOf(roomiest, blocks) : 0;
    blocks -= countOf(withOneMore);
    for (const Share& room : rooms.first(inBank)) {
      if (room.blocks < level) continue;
      give(wave, {room.sms & withOneMore, bank, room.blocks - level + 1});
      give(wave, {room.sms & ~withOneMore, bank, room.blocks - level});
    }
    rooms = rooms.subspan(inBank);
  }
}

// The GPCs that have the most room for a cluster take turns. In each, it gets the roomiest SMs, one for each block.
void placeClusters(Wave& wave, std::span<const Share> rooms, const Territory& territory, uint64_t blocks,
                   uint32_t clusterSize) {
  const std::vector<uint32_t> roomAtFirst = blocksByRank(rooms, territory);
  std::vector<uint32_t> room = roomAtFirst;
  const auto roomiestFirst = [&](uint32_t sm) { return std::pair(UINT32_MAX - room[sm], territory.idOfRank[sm]); };
  const auto sortFront = [&](std::vector<uint32_t>& gpc) {
    std::ranges::partial_sort(gpc, gpc.begin() + clusterSize, {}, roomiestFirst);
  };
  std::vector<std::vector<uint32_t>> gpcs = territory.gpcs;
  std::erase_if(gpcs, [&](const std::vector<uint32_t>& gpc) { return gpc.size() < clusterSize; });
  std::ranges::for_each(gpcs, sortFront);

  for (uint32_t level = std::ranges::max(room); level > 0 && wave.smOfBlock.size() < blocks;) {
    const size_t placedBefore = wave.smOfBlock.size();
    for (std::vector<uint32_t>& gpc : gpcs) {
      if (wave.smOfBlock.size() >= blocks || room[gpc[clusterSize - 1]] < level) continue;
      for (const uint32_t sm : std::span(gpc).first(clusterSize)) {
        wave.smOfBlock.push_back(territory.idOfRank[sm]);
        --room[sm];
      }
      sortFront(gpc);
    }
    if (wave.smOfBlock.size() == placedBefore) --level;
  }
  for (uint32_t sm = 0; sm < room.size(); ++sm)
    give(wave, {uint64_t{1} << sm % kSmsInBank, sm / kSmsInBank, roomAtFirst[sm] - room[sm]});
}

void add(SmResources& used, const SmResources& each, uint32_t count) {
  used = {used.blocks + count, used.warps + count * each.warps, used.registers + count * each.registers,
          used.sharedBytes + count * each.sharedBytes, used.barriers + count * each.barriers};
}

bool isSame(const SmResources& one, const SmResources& other) {
  return one.blocks == other.blocks && one.warps == other.warps && one.registers == other.registers &&
         one.sharedBytes == other.sharedBytes && one.barriers == other.barriers;
}

}  // namespace

void Wave::appendSmsTo(std::vector<SmId>& sms, const Territory& territory) const {
  sms.insert(sms.end(), smOfBlock.begin(), smOfBlock.end());
  if (!smOfBlock.empty()) return;
  const std::vector<uint32_t> onSm = blocksByRank(shares, territory);
  for (uint32_t round = 0, rounds = std::ranges::max(onSm); round < rounds; ++round) {
    for (size_t sm = 0; sm < onSm.size(); ++sm) {
      if (onSm[sm] > round) sms.push_back(territory.idOfRank[sm]);
    }
  }
}

// The ranks beyond the last SM are in no territory.
SmPool::SmPool(const Profile& profile)
    : capacity_(resourcesOfSm(profile)), banks_(divideUp(profile.smCount(), kSmsInBank), {{.sms = UINT64_MAX}}) {}

uint32_t SmPool::roomOn(const Group& group, const Grid& grid) const {
  const Occupancy& occupancy = grid.occupancy;
  const SmResources& used = group.used;
  if (used.blocks == 0) return occupancy.blocksPerSm;
  const SmResources& each = occupancy.perBlock;
  if (group.configuration < occupancy.leastConfiguration) return 0;
  // Checks for a full SM first, because most are full and division is slow.
  if (used.warps + each.warps > capacity_.warps || used.registers + each.registers > capacity_.registers) return 0;
  const auto fitting = [](uint32_t available, uint32_t needed) {
    return needed == 0 ? UINT32_MAX : available / needed;
  };
  const uint32_t byClusters = grid.clusterSize > 1 ? kMaxClusteredBlocksPerSm - group.clusteredBlocks : UINT32_MAX;
  return std::min({occupancy.blocksPerSm, byClusters, capacity_.blocks - used.blocks,
                   fitting(capacity_.warps - used.warps, each.warps),
                   fitting(capacity_.registers - used.registers, each.registers),
                   fitting(group.configuration - used.sharedBytes, each.sharedBytes),
                   fitting(capacity_.barriers - used.barriers, each.barriers)});
}

Wave SmPool::choose(const Grid& grid, uint64_t blocks, const Territory& territory, const SmSet& barred) {
  rooms_.clear();
  for (uint32_t bank = 0; bank < banks_.size(); ++bank) {
    for (const Group& group : banks_[bank]) {
      const uint64_t sms = group.sms & territory.set.banks[bank] & ~barred.banks[bank];
      const uint32_t room = sms != 0 ? roomOn(group, grid) : 0;
      if (room > 0) rooms_.push_back({sms, bank, room});
    }
  }
  Wave wave;
  if (rooms_.empty()) return wave;
  wave.shares.reserve(kUsualShares);
  if (grid.clusterSize > 1) {
    placeClusters(wave, rooms_, territory, blocks, grid.clusterSize);
  } else {
    placeBlocks(wave, rooms_, blocks, smsWithRoom_);
  }
  return wave;
}

void SmPool::change(const Wave& wave, const Cost& cost, uint32_t sign) {
  const Occupancy& occupancy = cost.grid.occupancy;
  const uint32_t clusteredSign = cost.grid.clusterSize > 1 ? sign : 0;
  for (const Share& share : wave.shares) {
    const uint32_t load = cost.hasFixedBlocks ? 0 : share.blocks * loadOfBlock(cost.grid);
    std::vector<Group>& groups = banks_[share.bank];
    changed_.clear();
    for (size_t index = groups.size(); index-- > 0;) {
      Group& group = groups[index];
      if ((group.sms & share.sms) == 0) continue;
      changed_.emplace_back(group).sms &= share.sms;
      group.sms &= ~share.sms;
      if (group.sms != 0) continue;
      group = groups.back();
      groups.pop_back();
    }
    for (Group& part : changed_) {
      if (part.used.blocks == 0) part.configuration = occupancy.preferredConfiguration;
      add(part.used, occupancy.perBlock, sign * share.blocks);
      part.clusteredBlocks += clusteredSign * share.blocks;
      part.load += sign * load;
      if (part.used.blocks == 0) part.configuration = 0;
      const auto alike = std::ranges::find_if(groups, [&](const Group& group) {
        return group.load == part.load && group.clusteredBlocks == part.clusteredBlocks &&
               group.configuration == part.configuration && isSame(group.used, part.used);
      });
      if (alike == groups.end()) {
        groups.push_back(part);
      } else {
        alike->sms |= part.sms;
      }
    }
  }
}

// Another kernel's blocks weigh as many of its own as fill the same part of an SM, but no more than have their warps.
double SmPool::paceOf(const Wave& wave, const Grid& grid) const {
  double pace = 0;
  for (const Share& share : wave.shares) {
    for (const Group& group : banks_[share.bank]) {
      if ((group.sms & share.sms) == 0) continue;
      const double byRoom = static_cast<double>(group.load) / loadOfBlock(grid);
      const double byWarps = static_cast<double>(group.used.warps) / grid.occupancy.perBlock.warps;
      pace += share.blocks * countOf(group.sms & share.sms) / grid.waveTime(std::min(byRoom, byWarps));
    }
  }
  return pace;
}

}  // namespace gpurr::sim
