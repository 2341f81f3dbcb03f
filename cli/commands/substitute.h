// `replay --substitute`: a recorded trace with the kernels of a new build, beside its own.
#pragma once

#include "cli/commands/waves.h"
#include "cli/options/backends.h"
#include "cli/options/gate.h"

namespace gpurr::cli {

class Substitute {
 public:
  // They refer to this object.
  void addTo(Syntax& syntax);

  // Throws if an option was given that means nothing without it.
  bool isWanted() const;
  // Returns the exit status.
  int run(Trace& trace, const PlanRequest& request, Backends& backends, const ReplayOutput& output);

 private:
  std::string build_;
  std::vector<Tolerance> tolerances_;
  Gate gate_;
  std::string dependentOption_;
};

}  // namespace gpurr::cli
