// Traces from the text of scenario files.
#pragma once

#include "replayer/simulator/simulator.h"
#include "traces/import/import.h"

namespace gpurr::test {

using sim::Placement;
using sim::simulate;
using sim::simulateSideBySide;

inline Imported importText(std::string_view json, const ImportOptions& options = {}) {
  const File file = File::inMemory("in.json");
  file.write(bytesOfText(json));
  return importTrace(file, options);
}

// `launches` are the items of the list, on an H100.
inline Trace scenario(const std::string& launches) { return importText(R"({"launches": [)" + launches + "]}").trace; }

inline Plan planOf(const Trace& trace, const std::string& partition = {}, PlanRequest request = {}) {
  if (!partition.empty()) request.partitions.add(PartitionRules::Rule::Level::everything, partition);
  return makePlan(trace, trace.device, request);
}

inline Interval intervalOf(const Run& run, uint64_t operation) {
  return (*run.typical())[OperationId{operation}].value();
}

}  // namespace gpurr::test
