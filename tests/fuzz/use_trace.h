// What the offline commands do with a trace, for the fuzzers.
#pragma once

#include "analysis/compare/comparison.h"
#include "analysis/ranks/group.h"
#include "analysis/summary/ranges.h"
#include "replayer/simulator/ranks.h"
#include "replayer/simulator/simulator.h"
#include "support/error.h"

namespace gpurr::test {

// Any error will do, except one that says that gpurr is at fault.
template <class Body>
void allowingRefusal(const Body& body) {
  try {
    body();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::bug) throw;
  }
}

// As two ranks of a job that do the same.
inline void useAsGroup(const Trace& trace) {
  std::vector<Trace> ranks(2, trace);
  for (uint32_t rank = 0; rank < ranks.size(); ++rank) ranks[rank].origin.rank = JobRank{"", rank, 2};
  const Group group(std::move(ranks));
  summarize(group);
  std::vector<Plan> plans;
  for (const Trace& rank : group.traces()) plans.push_back(makePlan(rank, rank.device, {}));
  sim::simulateRanks(plans, std::vector<sim::Measurements>(plans.begin(), plans.end()), sim::Placement::omit);
}

inline void useTrace(Trace trace) {
  if (!trace.standIns.empty()) allowingRefusal([&] { useAsGroup(trace); });
  for (const Run& run : trace.runs) rangeTimes(trace, run);
  allowingRefusal([&] {
    PlanRequest request{.isPaced = trace.operations.size() % 2 == 0};
    request.partitions.add(PartitionRules::Rule::Level::everything, "50%");
    trace.runs.push_back(sim::simulate(makePlan(trace, trace.device, request)));
  });
  allowingRefusal([&] { compare(runOf(trace, 0), runOf(trace), {}); });

  // What gpurr writes, it must read.
  const File saved = File::inMemory("saved");
  saveTrace(trace, Data::drop, saved.duplicate());
  try {
    loadTrace(saved.duplicate());
  } catch (const Error& error) {
    throw bug("{}", error.what());
  }
}

}  // namespace gpurr::test
