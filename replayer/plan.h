// What a backend is to do: the trace's work, each piece with its partition and with what it must wait for.
#pragma once

#include "gpu/partition_rules.h"
#include "traces/trace.h"

namespace gpurr {

enum class StepId : uint32_t {};
enum class PartitionId : uint32_t {};

// A launch, copy or fill. It follows the step before it in its stream, and those in `after`.
struct Step {
  OperationId operation{};
  PartitionId partition{};
  PartitionId recordedPartition{};
  std::vector<StepId> after;
};

struct PlanRequest {
  PartitionRules partitions;
  std::vector<int64_t> skippedLaunches;  // by index; negative ones count back from the end
};

struct Plan {
  const Trace& trace;
  Device device;
  std::vector<Partition> partitions;
  std::vector<Step> steps;
  RunInfo run;  // all that is known before a backend runs it

  const Step& operator[](StepId id) const { return steps[number(id)]; }
  const Partition& operator[](PartitionId id) const { return partitions[number(id)]; }
};

// Throws a finding if a launch cannot run in its partition.
Plan makePlan(const Trace& trace, const Device& device, const PlanRequest& request);

// "launch 41 (gemm_kernel)" or "a fill (operation 7)".
std::string describeWork(const Trace& trace, OperationId operation);

}  // namespace gpurr
