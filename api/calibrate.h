// Adds runs under other partitions to a trace, for the simulator to fit to.
#pragma once

#include "api/backends.h"

namespace gpurr::api {

struct CalibrateRequest {
  std::string trace;
  std::string output;
  Data data = Data::keep;
  std::vector<PartitionSpec> partitions;  // to measure; the default is five, from the whole GPU to an eighth
  std::vector<std::string> others;        // traces of the same work, whose runs are taken instead of measuring
  HardwareOptions hardware;
};

// Returns the runs that were added. Throws a finding, and writes nothing, if one of them computed wrong results.
std::vector<Run> calibrate(const CalibrateRequest& request, const Context& context = {});

}  // namespace gpurr::api
