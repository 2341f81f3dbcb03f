// Compares what replays computed with what the recorded program did.
#pragma once

#include "traces/trace.h"

namespace gpurr {

class Verifier {
 public:
  explicit Verifier(const Trace& trace) : trace_(trace) {}

  // For a check or a copy to the host. Seeing one in two passes tells a wrong replay from a kernel that never repeats.
  void observe(OperationId operation, const Content& actual);

  bool differs() const;
  // Adds notes that name what differs.
  Verification conclude(std::vector<std::string>& notes) const;

 private:
  struct Observed {
    Content first;
    bool varies = false;
  };

  const Content& expectedOf(OperationId operation) const;

  const Trace& trace_;
  std::map<OperationId, Observed> observed_;
};

}  // namespace gpurr
