// Looking into what a sandbox has recorded.
#pragma once

#include "tests/support/sandbox.h"
#include "traces/model/trace.h"

namespace gpurr::test {

inline Trace traceIn(const Sandbox& box, const std::string& name = "t.gpurr") {
  return loadTrace(File::openToRead(box.path(name)));
}

inline std::vector<Operation> launchesIn(const Trace& trace) {
  std::vector<Operation> launches = trace.operations;
  std::erase_if(launches, [](const Operation& operation) { return operation.as<Launch>() == nullptr; });
  return launches;
}

inline uint32_t saltOf(const Operation& mix) { return loadUnaligned<uint32_t>(&mix.as<Launch>()->arguments.at(16)); }

// Of a trace whose launches are all of `mix`.
using Salts = std::vector<uint32_t>;
inline Salts saltsIn(const Trace& trace) {
  Salts salts;
  for (const Operation& launch : launchesIn(trace)) salts.push_back(saltOf(launch));
  return salts;
}

}  // namespace gpurr::test
