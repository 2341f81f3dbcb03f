// This machine's first GPU. The calling process never loads the driver.
#pragma once

#include <sys/types.h>

#include <map>

#include "api/context.h"
#include "gpu/fence.h"
#include "gpu/partition_spec.h"

namespace gpurr::api {

// Its profile and topology, and what works on it.
Discovery device();

// Partitions of that GPU for an unmodified program. An empty one stands for the SMs that the rules' own leave.
struct Confinement {
  struct Rule {
    Fence::Rule::Kind kind = Fence::Rule::Kind::range;
    std::string glob;
    std::optional<PartitionSpec> partition;
  };

  std::optional<PartitionSpec> partition = PartitionSpec("all");  // for work that no rule matches
  std::vector<Rule> rules;                                        // as in Fence
};

// The environment variables under which a program and its children stay inside them.
std::map<std::string, std::string> confiningEnvironment(const Confinement& confinement, const Context& context = {});
// In place of those that a running process has, from its next launch on.
void confine(pid_t process, const Confinement& confinement, const Context& context = {});

}  // namespace gpurr::api
