// Users name a launch by its index: its position among a trace's launches, from 0. Graph nodes and untimed launches
// count too.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::inline traces {

// For those who see every operation in turn.
class LaunchCounter {
 public:
  // Nothing unless it is a launch.
  std::optional<uint64_t> next(const Operation& operation) {
    return operation.isLaunch() ? std::optional(count_++) : std::nullopt;
  }
  uint64_t count() const { return count_; }

 private:
  uint64_t count_ = 0;
};

class LaunchNumbers {
 public:
  explicit LaunchNumbers(const Trace& trace);

  uint64_t count() const { return operations_.size(); }
  OperationId operationOf(uint64_t index) const { return operations_.at(index); }
  // How many launches come before an operation. For a launch, that is its index.
  uint64_t indexOf(OperationId operation) const;

 private:
  std::vector<OperationId> operations_;
};

}  // namespace gpurr::inline traces
