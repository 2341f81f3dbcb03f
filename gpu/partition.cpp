#include "gpu/partition.h"

#include <algorithm>
#include <iterator>

#include "support/text.h"

namespace gpurr::inline gpu {
namespace {

std::vector<SmId> smsLeftBy(const TpcMask& mask, const Topology& topology) {
  std::vector<SmId> sms;
  for (uint16_t sm = 0; sm < topology.smCount(); ++sm) {
    if (!mask[number(topology.maskBitOf(SmId{sm}))]) sms.push_back(SmId{sm});
  }
  return sms;
}

}  // namespace

Partition::Partition(std::string name, const std::vector<SmId>& sms, const Topology& topology)
    : name_(std::move(name)) {
  for (const Topology::Tpc& tpc : topology.tpcs()) mask_.set(number(tpc.maskBit));
  for (const SmId sm : sms) mask_.reset(number(topology.maskBitOf(sm)));
  sms_ = smsLeftBy(mask_, topology);
  for (const Topology::Gpc& gpc : topology.gpcs()) {
    Topology::Gpc share;
    std::ranges::set_intersection(gpc, sms_, std::back_inserter(share));
    if (!share.empty()) gpcShares_.push_back(std::move(share));
  }
}

Partition Partition::whole(const Topology& topology) { return {"all", smsLeftBy({}, topology), topology}; }

Partition Partition::leftBy(const TpcMask& mask, const Topology& topology) {
  const std::vector<SmId> sms = smsLeftBy(mask, topology);
  return {"sm:" + formatSms(sms), sms, topology};
}

uint32_t Partition::largestGpcShare() const {
  size_t largest = 0;
  for (const Topology::Gpc& share : gpcShares_) largest = std::max(largest, share.size());
  return static_cast<uint32_t>(largest);
}

std::string formatSms(const std::vector<SmId>& sms) {
  std::vector<uint32_t> numbers;
  std::ranges::transform(sms, std::back_inserter(numbers), [](SmId sm) { return number(sm); });
  return asRanges(numbers);
}

}  // namespace gpurr::inline gpu
