// This machine's first GPU. The calling process never loads the driver.
#pragma once

#include <map>

#include "api/context.h"
#include "gpu/discovery.h"
#include "gpu/partition_spec.h"

namespace gpurr::api {

// Its profile and topology, and what works on it.
Discovery device();

// The environment variables under which an unmodified program and its children stay inside a partition of that GPU.
std::map<std::string, std::string> confiningEnvironment(const PartitionSpec& partition, const Context& context = {});

}  // namespace gpurr::api
