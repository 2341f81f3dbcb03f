// A partition as the user spells it, before the GPU is known.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "gpu/partition.h"
#include "support/notes.h"

namespace gpurr::inline gpu {

class PartitionSpec {
 public:
  struct Whole {};
  struct Amount {
    double quantity = 0;  // of SMs, or a percentage of them
    bool isPercentage = false;
    bool spread = false;
  };
  struct Ids {
    enum class Of : uint8_t { sm, tpc, gpc } of;
    std::vector<uint32_t> ids;
  };
  struct DisabledTpcs {
    std::vector<bool> byTpcId;
  };
  using Choice = std::variant<Whole, Amount, Ids, DisabledTpcs>;

  // Throws for a spelling that means nothing on any GPU.
  explicit PartitionSpec(std::string_view spelling);

  const std::string& spelling() const { return spelling_; }
  // Ascending, and not yet widened to whole TPCs. Throws if this GPU lacks what is named.
  std::vector<SmId> smsOn(const Topology& topology) const;
  // Adds a note where the request had to be widened.
  Partition resolve(const Topology& topology, Notes& notes) const;
  Partition resolve(const Topology& topology) const { return {spelling_, smsOn(topology), topology}; }

  bool operator==(const PartitionSpec& other) const { return spelling_ == other.spelling_; }

 private:
  std::string spelling_;
  Choice choice_;
};

}  // namespace gpurr::inline gpu
