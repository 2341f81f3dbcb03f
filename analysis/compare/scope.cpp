#include "analysis/compare/scope.h"

#include <set>

#include "analysis/summary/ranges.h"
#include "support/error.h"
#include "support/text.h"
#include "traces/model/launch_numbers.h"

namespace gpurr::inline analysis {
namespace {

using Occurrence = std::vector<OperationId>;

Occurrence workIn(OperationSpan span, const Trace& trace) {
  Occurrence work;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (span.contains(id) && operation.isWork() && !operation.isUntimed) work.push_back(id);
  });
  return work;
}

Scope scopeOf(const Trace& trace, const std::string& name, std::vector<Occurrence> occurrences) {
  const auto isLaunch = [&](OperationId id) { return trace[id].as<Launch>() != nullptr; };
  std::erase_if(occurrences, [&](const Occurrence& work) { return std::ranges::none_of(work, isLaunch); });
  if (occurrences.empty()) throw badInput("{} in {} holds no launch", name, trace.name);

  OperationId first{UINT64_MAX};
  OperationId last{};
  for (const Occurrence& work : occurrences) {
    first = std::min(first, *std::ranges::find_if(work, isLaunch));
    last = std::max(last, *std::find_if(work.rbegin(), work.rend(), isLaunch));
  }
  const LaunchNumbers launches(trace);
  return {name, std::move(occurrences), {launches.indexOf(first), launches.indexOf(last)}};
}

std::string someOf(const std::set<std::string>& names, std::string_view what) {
  constexpr size_t kMost = 8;
  if (names.empty()) return format("a trace that has {}", what);
  std::vector<std::string> listed(names.begin(), std::next(names.begin(), std::min(kMost, names.size())));
  if (names.size() > kMost) listed.emplace_back("...");
  return joined(listed);
}

}  // namespace

std::vector<Nanoseconds> Scope::timesIn(const Run& run) const {
  std::vector<Nanoseconds> times;
  for (const Repetition& repetition : run.repetitions) {
    for (const Occurrence& work : occurrences) {
      if (const auto span = spanOf(work, repetition)) times.push_back(span->duration());
    }
  }
  return times;
}

std::vector<KernelTime> Scope::kernelTimesIn(const Trace& trace, const Run& run) const {
  std::map<std::string, KernelTime> byName;
  for (const Occurrence& work : occurrences) {
    for (const OperationId id : work) {
      const auto* launch = trace[id].as<Launch>();
      if (launch == nullptr) continue;
      KernelTime& kernel = byName[trace[launch->function].name];
      ++kernel.count;
      kernel.time += run.durationOf(id).value_or(Nanoseconds());
    }
  }
  for (auto& [symbol, kernel] : byName) kernel.time /= std::ssize(occurrences);
  return largestFirst(byName);
}

Scope scopeOfTrace(const Trace& trace) {
  Scope scope = scopeOf(trace, "the whole trace", {workIn(OperationSpan{0, trace.operations.size()}, trace)});
  scope.launches = {};
  return scope;
}

Scope scopeOfLaunches(const Trace& trace, LaunchSpan span) {
  Scope scope = scopeOf(trace, "that span", {workIn(operationsOf(span, trace), trace)});
  scope.name = format("launches {}-{}", scope.launches.first, scope.launches.last);
  return scope;
}

Scope scopeOfRange(const Trace& trace, const std::string& glob) {
  std::vector<Occurrence> occurrences;
  std::set<std::string> names;
  for (const Range& range : trace.ranges) {
    names.insert(range.name);
    if (range.name == glob || matchesGlob(glob, range.name)) occurrences.push_back(workIn(range, trace));
  }
  if (occurrences.empty())
    throw badInput("{} has no NVTX range '{}'", trace.name, glob).advising(someOf(names, "NVTX ranges"));
  return scopeOf(trace, format("NVTX range '{}'", glob), std::move(occurrences));
}

Scope scopeOfGraph(const Trace& trace, uint64_t graph) {
  std::vector<Occurrence> occurrences;
  std::set<std::string> graphs;
  std::map<uint32_t, size_t> openOnThread;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (!operation.isGraphNode) openOnThread.erase(operation.thread);
    if (const auto* launch = operation.as<GraphLaunch>()) {
      graphs.insert(format("graph {}", launch->graph));
      if (launch->graph != graph) return;
      openOnThread[operation.thread] = occurrences.size();
      occurrences.emplace_back();
    } else if (operation.isWork() && !operation.isUntimed && openOnThread.contains(operation.thread)) {
      occurrences[openOnThread[operation.thread]].push_back(id);
    }
  });
  if (occurrences.empty())
    throw badInput("{} launches no graph {}", trace.name, graph).advising(someOf(graphs, "graphs"));
  return scopeOf(trace, format("graph {}", graph), std::move(occurrences));
}

}  // namespace gpurr::inline analysis
