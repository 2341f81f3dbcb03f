// The checks that trace.capnp asks of a reader, so that what uses a trace can index by any id in it.
#pragma once

#include "traces/model/record.h"

namespace gpurr::inline traces {

class Validator {
 public:
  // Throws if the record cannot follow those before it.
  void admit(const Record& record);

 private:
  void check(const Function& function) const;
  void check(const Allocation& allocation) const;
  void check(const Operation& operation) const;
  void check(const Launch& launch) const;
  void check(const StandIn& standIn) const;
  void check(const Times& times);
  void check(const PlacementSlice& slice) const;

  struct RepetitionSeen {
    uint64_t entries = 0;
    Nanoseconds busy{};
  };
  struct RunSeen {
    uint32_t smCount = 0;
    std::vector<RepetitionSeen> repetitions;
  };

  bool hasOrigin_ = false;
  uint32_t smCount_ = 0;  // zero until there is a device
  uint64_t modules_ = 0;
  uint64_t functions_ = 0;
  uint64_t streams_ = 0;
  uint64_t operations_ = 0;
  uint64_t repetitions_ = 0;
  std::vector<uint64_t> allocationSizes_;
  std::vector<RunSeen> runs_;
};

}  // namespace gpurr::inline traces
