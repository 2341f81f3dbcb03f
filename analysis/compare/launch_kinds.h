// A run's launches, sorted into those that are alike in everything but their arguments.
#pragma once

#include "analysis/code/footprint.h"
#include "analysis/compare/measured.h"

namespace gpurr::inline analysis {

struct LaunchKind {
  FunctionId function{};
  LaunchShape shape;
  std::optional<LaunchShape> shapeInQmd;
  std::vector<SmId> sms;  // the SMs that its partition and its mask allowed
  Footprint footprint;
};

class LaunchKinds {
 public:
  explicit LaunchKinds(const Measured& measured);

  // Null for what is not a launch.
  const LaunchKind* operator[](OperationId operation) const;

 private:
  std::vector<LaunchKind> kinds_;
  std::vector<uint32_t> kindOf_;  // by operation
};

}  // namespace gpurr::inline analysis
