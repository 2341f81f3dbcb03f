// A kernel of the trace made the GPU fault.
#pragma once

#include <vector>

#include "support/error.h"

namespace gpurr::inline replayer {

struct Fault {
  struct Suspect {
    uint64_t launch = 0;
    std::string kernel;
  };

  std::string trace;
  std::string error;  // the driver's name for it
  // The launches that may have been running, oldest first. There is at least one.
  std::vector<Suspect> suspects;
};

class KernelFault : public Error {
 public:
  explicit KernelFault(Fault fault);

  const Fault& fault() const { return *fault_; }

 private:
  std::shared_ptr<const Fault> fault_;  // shared, so that copying an error cannot throw
};

}  // namespace gpurr::inline replayer
