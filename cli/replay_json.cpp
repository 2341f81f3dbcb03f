#include <cstdio>

#include "analysis/summary/ranges.h"
#include "analysis/summary/statistics.h"
#include "cli/json.h"
#include "cli/replay_report.h"
#include "cli/terminal.h"

namespace gpurr::cli {
namespace {

// JSON is printable already.
void put(const std::string& json) { std::fputs(json.c_str(), stdout); }

struct Clock {
  std::string startKey = "start_ns";
  std::string endKey = "end_ns";
  Nanoseconds unit{1};

  int64_t read(Nanoseconds time) const { return (time + unit / 2) / unit; }
};

Json summaryOf(const Run& run, Deadline deadline, Json json = Json::object()) {
  json.update(jsonOf(run.info));
  json["total_ns"] = run.typical()->total().count();
  for (const Repetition& repetition : run.repetitions) json["total_ns_by_repeat"].push_back(repetition.total().count());
  const Tail tail = tailOf(totalsOf(run));
  json["p99_ns"] = tail.p99.count();
  json["max_ns"] = tail.largest.count();
  if (deadline) {
    json["deadline_ns"] = deadline->count();
    json["deadline_misses"] = missesOf(run, deadline);
  }
  return json;
}

// Launches are printed one by one: as a tree they would take more memory than the trace. The object is left open.
void putRun(const Trace& trace, const Run& run, const Json& summary, const Clock& clock = {}) {
  const Repetition& times = *run.typical();
  const std::string head = serialise(summary);
  put(head.substr(0, head.size() - 1) + R"(,"launches":[)");
  const char* separator = "";
  const std::vector<const Range*> ranges = innermostRanges(trace);
  uint64_t nextIndex = 0;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const auto* launch = operation.as<Launch>();
    if (launch == nullptr) return;
    const uint64_t index = nextIndex++;
    const std::optional<Interval> interval = times[id];
    if (!interval) return;
    Json one = {{"index", index},
                {"kernel", trace[launch->function].name},
                {"stream", number(operation.stream)},
                {clock.startKey, clock.read(interval->start)},
                {clock.endKey, clock.read(interval->end)}};
    if (const Range* range = ranges[number(id)]) one["range"] = range->name;
    if (const auto blocks = run.placement.find(id); blocks != run.placement.end()) {
      one["blocks_per_sm"] = blocks->second.blocksPerSm(trace.deviceOf(run).profile.smCount());
    }
    put(std::exchange(separator, ",") + serialise(one));
  });
  put("]");
}

template <class Summarise>
void putRuns(const Trace& trace, std::span<const Run> runs, const Summarise& summarise, const Clock& clock = {}) {
  putRun(trace, runs.back(), summarise(runs.back()), clock);
  for (size_t index = 0; runs.size() > 1 && index < runs.size(); ++index) {
    put(index == 0 ? R"(,"runs":[)" : "},");
    putRun(trace, runs[index], summarise(runs[index]), clock);
  }
  printLine(runs.size() > 1 ? "}]}" : "}");
}

}  // namespace

void printRunsAsJson(const Trace& trace, std::span<const Run> runs, Deadline deadline) {
  putRuns(trace, runs, [&](const Run& run) { return summaryOf(run, deadline); });
}

void printWavesAsJson(const Trace& trace, std::span<const Run> runs, Nanoseconds wave) {
  const Clock clock{"start_wave", "end_wave", wave};
  const auto summarise = [&](const Run& run) {
    Json json = jsonOf(run.info);
    json["total_waves"] = clock.read(run.typical()->total());
    return json;
  };
  putRuns(trace, runs, summarise, clock);
}

void printSideBySideAsJson(const Trace& merged, std::span<const Tenant> tenants, std::span<const TenantRuns> runs,
                           Deadline deadline) {
  putRun(merged, merged.runs.front(), summaryOf(merged.runs.front(), std::nullopt));
  for (size_t index = 0; index < tenants.size(); ++index) {
    const auto& [alone, together] = runs[index];
    Json one = {{"trace", tenants[index].trace->name},
                {"alone_ns", alone.meanTotal().count()},
                {"together_ns", together.meanTotal().count()},
                {"slowdown", runs[index].slowdown()}};
    put(index == 0 ? R"(,"traces":[)" : "},");
    putRun(*tenants[index].trace, together, summaryOf(together, deadline, std::move(one)));
  }
  printLine("}]}");
}

}  // namespace gpurr::cli
