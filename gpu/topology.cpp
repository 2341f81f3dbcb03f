#include "gpu/topology.h"

#include <algorithm>
#include <map>

#include "gpu/qmd.h"
#include "support/error.h"

namespace gpurr::inline gpu {
namespace {

void requireWholeTpcsInOneGpcEach(const Topology& topology) {
  std::vector<const Topology::Gpc*> gpcOfSm(topology.smCount());
  for (const Topology::Gpc& gpc : topology.gpcs()) {
    if (gpc.empty()) throw badInput("the topology has a GPC without SMs");
    for (const SmId sm : gpc) {
      if (number(sm) >= gpcOfSm.size() || gpcOfSm[number(sm)] != nullptr) {
        throw badInput("the topology lists SM {} twice, or has no such SM", number(sm));
      }
      gpcOfSm[number(sm)] = &gpc;
    }
  }
  for (const Topology::Tpc& tpc : topology.tpcs()) {
    for (const SmId sm : tpc.sms) {
      if (gpcOfSm[number(sm)] == nullptr || gpcOfSm[number(sm)] != gpcOfSm[number(tpc.sms.front())]) {
        throw badInput("the topology does not put SM {} in a GPC with the rest of its TPC", number(sm));
      }
    }
  }
}

}  // namespace

Topology::Topology(const std::vector<MaskBit>& maskBitOfSm, std::vector<Gpc> gpcs)
    : gpcs_(std::move(gpcs)), measured_(true) {
  if (maskBitOfSm.size() > kMaxSms) throw badInput("a GPU cannot have {} SMs", maskBitOfSm.size());
  std::map<MaskBit, TpcId> tpcOfBit;
  for (const MaskBit bit : maskBitOfSm) {
    if (number(bit) >= TpcMask().size()) throw badInput("there is no mask bit {}", number(bit));
    const auto [entry, isNew] = tpcOfBit.try_emplace(bit, static_cast<TpcId>(tpcs_.size()));
    if (isNew) tpcs_.push_back({bit, {}});
    tpcs_[number(entry->second)].sms.push_back(static_cast<SmId>(tpcOfSm_.size()));
    tpcOfSm_.push_back(entry->second);
  }
  requireWholeTpcsInOneGpcEach(*this);
  for (Gpc& gpc : gpcs_) std::ranges::sort(gpc);
  std::ranges::sort(gpcs_, {}, [&](const Gpc& gpc) { return std::pair(isLoneTpc(gpc), gpc.front()); });
}

Topology Topology::assumed(const Profile& profile) {
  const uint32_t major = profile[Attribute::computeMajor];
  const uint32_t smsPerTpc = major >= 7 || (major == 6 && profile[Attribute::computeMinor] == 0) ? 2 : 1;
  std::vector<MaskBit> bits;
  Gpc everySm;
  for (uint32_t sm = 0; sm < profile.smCount(); ++sm) {
    bits.push_back(static_cast<MaskBit>(sm / smsPerTpc));
    everySm.push_back(static_cast<SmId>(sm));
  }
  Topology topology(bits, {everySm});
  topology.measured_ = false;
  return topology;
}

}  // namespace gpurr::inline gpu
