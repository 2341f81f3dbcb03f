// The code of a recorded kernel.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::inline replayer {

struct KernelCode {
  std::string file;                         // kernel.fatbin, kernel.cubin or kernel.ptx
  Bytes module;                             // as the driver got it
  std::string ptx;                          // of the whole module; empty if it has none that can be read
  std::vector<std::string> parameterNames;  // empty where unknown
  std::vector<std::string> parameterTypes;  // likewise
};

// Throws for a launch that cannot run outside its graph.
KernelCode codeOf(const Trace& trace, OperationId launch);

}  // namespace gpurr::inline replayer
