// A deadlock that a backend foresaw. No GPU is stuck, so the job can go on with another setting.
#pragma once

#include <memory>
#include <vector>

#include "support/error.h"
#include "traces/model/trace.h"

namespace gpurr::inline replayer {

class PredictedDeadlock : public Error {
 public:
  explicit PredictedDeadlock(const Error& finding, std::vector<Nanoseconds> alone = {})
      : Error(finding), alone_(std::make_shared<const std::vector<Nanoseconds>>(std::move(alone))) {}

  // Each member's total by itself, where they deadlock only side by side. Otherwise it is empty.
  const std::vector<Nanoseconds>& alone() const { return *alone_; }

 private:
  std::shared_ptr<const std::vector<Nanoseconds>> alone_;  // shared, so that copying an error cannot throw
};

}  // namespace gpurr::inline replayer
