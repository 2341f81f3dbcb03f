// How SMs are grouped into texture and graphics processing clusters (TPCs, GPCs), and which mask bit disables each TPC.
#pragma once

#include <vector>

#include "gpu/ids.h"
#include "gpu/profile.h"

namespace gpurr::inline gpu {

class Topology {
 public:
  struct Tpc {
    MaskBit maskBit{};
    std::vector<SmId> sms;
    bool operator==(const Tpc&) const = default;
  };
  using Gpc = std::vector<SmId>;

  Topology() = default;
  // From measurements. Throws unless every SM is in exactly one GPC, together with the rest of its TPC.
  Topology(const std::vector<MaskBit>& maskBitOfSm, std::vector<Gpc> gpcs);
  // For a card that could not be measured. It has one GPC, and its mask bits must not be used.
  static Topology assumed(const Profile& profile);

  bool measured() const { return measured_; }
  uint32_t smCount() const { return static_cast<uint32_t>(tpcOfSm_.size()); }
  const std::vector<Tpc>& tpcs() const { return tpcs_; }
  // By lowest SM id, with lone TPCs last.
  const std::vector<Gpc>& gpcs() const { return gpcs_; }
  TpcId tpcOf(SmId sm) const { return tpcOfSm_[number(sm)]; }
  MaskBit maskBitOf(SmId sm) const { return tpcs_[number(tpcOf(sm))].maskBit; }
  bool isLoneTpc(const Gpc& gpc) const { return tpcOf(gpc.front()) == tpcOf(gpc.back()); }

  bool operator==(const Topology&) const = default;

 private:
  std::vector<TpcId> tpcOfSm_;
  std::vector<Tpc> tpcs_;
  std::vector<Gpc> gpcs_;
  bool measured_ = false;
};

struct Device {
  Profile profile;
  Topology topology;
  bool operator==(const Device&) const = default;
};

}  // namespace gpurr::inline gpu
