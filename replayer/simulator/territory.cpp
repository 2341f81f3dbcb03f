#include "replayer/simulator/territory.h"

#include <algorithm>

namespace gpurr::sim {

// The lone TPCs come first, then the first SM of every other TPC, then the second.
Territory::Territory(const Partition& partition, const Topology& topology) {
  std::vector<bool> isLone(topology.smCount());
  for (const Topology::Gpc& gpc : topology.gpcs()) {
    for (const SmId sm : gpc) isLone[number(sm)] = topology.isLoneTpc(gpc);
  }
  std::vector<std::pair<ptrdiff_t, SmId>> order;
  for (const auto& tpc : topology.tpcs()) {
    for (const SmId& sm : tpc.sms) order.emplace_back(isLone[number(sm)] ? -1 : &sm - tpc.sms.data(), sm);
  }
  std::ranges::sort(order);
  std::vector<uint32_t> rankOf(topology.smCount());
  for (const auto& [turn, sm] : order) {
    rankOf[number(sm)] = static_cast<uint32_t>(idOfRank.size());
    idOfRank.push_back(sm);
  }

  for (const SmId sm : partition.sms()) set.add(rankOf[number(sm)]);
  std::vector<Topology::Gpc> shares = partition.gpcShares();
  std::ranges::stable_partition(shares, [&](const Topology::Gpc& gpc) -> bool { return isLone[number(gpc.front())]; });
  for (Topology::Gpc& share : shares) {
    std::ranges::sort(share);
    std::vector<uint32_t>& ranks = gpcs.emplace_back();
    for (const SmId sm : share) ranks.push_back(rankOf[number(sm)]);
  }
}

}  // namespace gpurr::sim
