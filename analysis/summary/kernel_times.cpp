#include "analysis/summary/kernel_times.h"

#include <algorithm>

#include "support/format.h"

namespace gpurr::inline analysis {

std::vector<KernelTime> kernelTimes(const Trace& trace, const Run& run) {
  std::map<std::string, KernelTime> byName;
  std::vector<KernelTime*> ofFunction(trace.functions.size());
  const auto entryFor = [&](const Operation& operation) -> KernelTime& {
    const auto* launch = operation.as<Launch>();
    if (launch == nullptr) return byName[format("({})", kindOf(operation))];
    KernelTime*& entry = ofFunction[number(launch->function)];
    if (entry == nullptr) entry = &byName[trace[launch->function].name];
    return *entry;
  };
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const std::optional<Nanoseconds> duration = run.durationOf(id);
    if (!duration) return;
    KernelTime& entry = entryFor(operation);
    ++entry.count;
    entry.time += *duration;
  });
  return largestFirst(byName);
}

std::vector<KernelTime> largestFirst(const std::map<std::string, KernelTime>& byName) {
  std::vector<KernelTime> times;
  times.reserve(byName.size());
  for (const auto& [name, entry] : byName) times.push_back({name, entry.count, entry.time});
  std::ranges::stable_sort(times, std::greater{}, &KernelTime::time);
  return times;
}

}  // namespace gpurr::inline analysis
