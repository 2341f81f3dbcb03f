// A set of TPCs that a launch may use.
#pragma once

#include <string>
#include <vector>

#include "gpu/qmd.h"
#include "gpu/topology.h"

namespace gpurr::inline gpu {

class Partition {
 public:
  // The TPCs that hold any of `sms`. The name is how the user spelt it.
  Partition(std::string name, const std::vector<SmId>& sms, const Topology& topology);
  static Partition whole(const Topology& topology);
  static Partition leftBy(const TpcMask& mask, const Topology& topology);

  const std::string& name() const { return name_; }
  const std::vector<SmId>& sms() const { return sms_; }  // ascending
  uint32_t smCount() const { return static_cast<uint32_t>(sms_.size()); }
  // The same SMs by GPC, without the GPCs that have none.
  const std::vector<Topology::Gpc>& gpcShares() const { return gpcShares_; }
  uint32_t largestGpcShare() const;
  bool isWhole() const { return mask_.none(); }
  const TpcMask& mask() const { return mask_; }

 private:
  std::string name_;
  std::vector<SmId> sms_;
  std::vector<Topology::Gpc> gpcShares_;
  TpcMask mask_;
};

// "0-3,8-9"
std::string formatSms(const std::vector<SmId>& sms);

}  // namespace gpurr::inline gpu
