// What a backend is to do: the trace's work, each piece with its partition and with what it must wait for.
#pragma once

#include <functional>

#include "gpu/partition_rules.h"
#include "traces/model/launch_span.h"

namespace gpurr::inline replayer {

enum class StepId : uint32_t {};
enum class PartitionId : uint32_t {};

// A launch, copy or fill. It follows the step before it in its stream, and those in `after`.
struct Step {
  OperationId operation{};
  PartitionId partition{};
  PartitionId recordedPartition{};
  std::vector<StepId> after;
  bool isTimed = true;  // if not, it runs only for its effect on memory
};

// When the host issues a step, counted from the first timed step. A lag is added to it, which grows whenever the work
// which the host waited for ends later than the wait returned in the recording.
struct Pacing {
  Nanoseconds issued{};
  std::vector<StepId> waitedFor;  // since the step before
  Nanoseconds waitReturned{};
};

// A recorded priority beyond this, in either direction, counts as this.
constexpr int32_t kMostStreamPriority = 1000;

struct PlanRequest {
  PartitionRules partitions;
  std::vector<int64_t> skippedLaunches;  // by index; negative ones count back from the end
  LaunchSpan timedLaunches;
  bool isPaced = false;
  int32_t priority = 0;  // added to that of every stream; lower is more urgent
  bool allowsUnusedRules = false;
  bool widens = false;  // a launch that cannot run in its partition gets the fewest more TPCs that it needs
  double standInScale = 1;
};

// For a mechanism that chooses the SMs itself. It returns the SMs that a partition really gets.
using Granter = std::function<Partition(const Partition& asked)>;

struct Plan {
  const Trace& trace;
  Device device;
  std::vector<Partition> partitions;  // starts with one for each of run.grants
  std::vector<Step> steps;
  std::vector<Pacing> pacing;                // by step; empty if everything is issued at once
  std::vector<int32_t> priorities;           // by stream
  RunInfo run;                               // what is known before a backend runs it
  std::map<OperationId, Nanoseconds> holds;  // how long each block of a stand-in keeps its SM
  double standInScale = 1;                   // which those include

  const Step& operator[](StepId id) const { return steps[number(id)]; }
  const Partition& operator[](PartitionId id) const { return partitions[number(id)]; }
};

// Throws a finding if a launch cannot run in its partition.
Plan makePlan(const Trace& trace, const Device& device, const PlanRequest& request, const Granter& granter = {});

void requirePlacementFitsInMemory(std::span<const Plan> plans);

// "launch 41 (gemm_kernel)" or "a fill (operation 7)".
std::string describeWork(const Trace& trace, OperationId operation);

}  // namespace gpurr::inline replayer
