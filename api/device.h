// This machine's first GPU. The calling process never loads the driver.
#pragma once

#include <map>

#include "api/context.h"
#include "gpu/discovery.h"
#include "gpu/partition_spec.h"

namespace gpurr::api {

// Its profile and topology, and what works on it.
Discovery device();

// Partitions of that GPU for an unmodified program. An empty one stands for the SMs that the ranges' own leave.
struct Confinement {
  struct Range {
    std::string glob;  // of NVTX ranges' names; if several match, the last wins
    std::optional<PartitionSpec> partition;
  };

  std::optional<PartitionSpec> partition = PartitionSpec("all");  // outside those ranges
  std::vector<Range> ranges;
};

// The environment variables under which a program and its children stay inside them.
std::map<std::string, std::string> confiningEnvironment(const Confinement& confinement, const Context& context = {});

}  // namespace gpurr::api
