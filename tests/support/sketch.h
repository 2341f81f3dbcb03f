// Builds a trace on an H100 in a few lines, as if it had been replayed there.
#pragma once

#include "replayer/plan/plan.h"

namespace gpurr::test {

struct KernelSketch {
  std::string name = "kernel";
  uint32_t stream = 0;
  uint32_t blocks = 264;  // with 1024 threads, one full wave
  uint32_t threads = 1024;
  uint32_t cluster = 1;
  bool cooperative = false;
  Nanoseconds duration{102'500};  // alone on the whole GPU
};

class Sketch {
 public:
  // Stream 0 is the legacy stream, 1 to 3 do not block, 3 is urgent, and 4 blocks.
  Sketch();

  OperationId launch(const KernelSketch& kernel = {});
  OperationId add(Operation::Action action, uint32_t stream = 0);

  Trace& trace() { return trace_; }
  Plan plan(const std::string& partition = "all") const;
  void save(const std::string& path) const;

 private:
  Trace trace_;
};

}  // namespace gpurr::test
