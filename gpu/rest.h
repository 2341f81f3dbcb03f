// The partition that others leave.
#pragma once

#include <span>

#include "gpu/partition_spec.h"

namespace gpurr::inline gpu {

// Nothing for "rest", which means something only beside other partitions.
std::optional<PartitionSpec> parseUnlessRest(std::string_view spelling);

// The TPCs that none of `taken` has, by the ids of their SMs. Throws if there are none.
PartitionSpec restOf(std::span<const PartitionSpec> taken, const Topology& topology);

}  // namespace gpurr::inline gpu
