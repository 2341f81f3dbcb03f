#include "reports/replay.h"

#include "analysis/summary/ranges.h"
#include "analysis/summary/statistics.h"
#include "reports/json/run.h"
#include "traces/model/launch_numbers.h"

namespace gpurr::reports {
namespace {

struct Clock {
  std::string_view startKey = "start_ns";
  std::string_view endKey = "end_ns";
  Nanoseconds unit{1};

  int64_t read(Nanoseconds time) const { return (time + unit / 2) / unit; }
};

void writeLaunches(JsonWriter& json, const Trace& trace, const Run& run, const Clock& clock = {}) {
  const Repetition& times = *run.typical();
  const std::vector<const Range*> ranges = innermostRanges(trace);
  LaunchCounter launches;
  const auto writeLaunch = [&](OperationId id, const Operation& operation) {
    const std::optional<uint64_t> index = launches.next(operation);
    const std::optional<Interval> interval = times[id];
    if (!index || !interval) return;
    json.object([&] {
      json.field("index", index);
      json.field("kernel", trace[operation.as<Launch>()->function].name);
      json.field("stream", operation.stream);
      json.field(clock.startKey, clock.read(interval->start));
      json.field(clock.endKey, clock.read(interval->end));
      if (trace.standIns.contains(id)) json.field("stand_in", true);
      if (const Range* range = ranges[number(id)]) json.field("range", range->name);
      if (const auto blocks = run.placement.find(id); blocks != run.placement.end())
        json.field("blocks_per_sm", blocks->second.blocksPerSm(trace.deviceOf(run).profile.smCount()));
    });
  };
  json.array("launches", [&] { trace.forEachOperation(writeLaunch); });
}

void writeTotals(JsonWriter& json, const Run& run, Deadline deadline) {
  const std::vector<Nanoseconds> totals = totalsOf(run);
  const Tail tail = tailOf(totals);
  writeFields(json, run.info);
  json.field("total_ns", run.typical()->total());
  json.field("total_ns_by_repeat", totals);
  json.field("p99_ns", tail.p99);
  json.field("max_ns", tail.largest);
  if (deadline) {
    json.field("deadline_ns", *deadline);
    json.field("deadline_misses", missesOf(run, deadline));
  }
}

void writeRun(JsonWriter& json, const Trace& trace, const Run& run, Deadline deadline) {
  writeTotals(json, run, deadline);
  writeLaunches(json, trace, run);
}

// The object is the last run. If there are several, it lists them all too.
void writeEach(Sink& out, std::span<const Run> runs, const auto& writeOne) {
  writeJsonObject(out, [&](JsonWriter& json) {
    writeOne(json, runs.back());
    if (runs.size() > 1) json.objects("runs", runs, [&](const Run& run) { writeOne(json, run); });
  });
}

}  // namespace

void writeRunsAsJson(Sink& out, const Trace& trace, std::span<const Run> runs, Deadline deadline) {
  writeEach(out, runs, [&](JsonWriter& json, const Run& run) { writeRun(json, trace, run, deadline); });
}

void writeTotalsAsJson(Sink& out, const Run& run, Deadline deadline) {
  writeJsonObject(out, [&](JsonWriter& json) { writeTotals(json, run, deadline); });
}

void writeWavesAsJson(Sink& out, const Trace& trace, std::span<const Run> runs, Nanoseconds wave) {
  const Clock clock{"start_wave", "end_wave", wave};
  writeEach(out, runs, [&](JsonWriter& json, const Run& run) {
    writeFields(json, run.info);
    json.field("total_waves", clock.read(run.typical()->total()));
    writeLaunches(json, trace, run, clock);
  });
}

void writeSideBySideAsJson(Sink& out, const Trace& merged, std::span<const Trace> members,
                           std::span<const MemberRuns> runs, Deadline deadline) {
  writeJsonObject(out, [&](JsonWriter& json) {
    writeRun(json, merged, merged.runs.front(), std::nullopt);
    json.objects("traces", runs, [&](const MemberRuns& one) {
      const Trace& trace = members[&one - runs.data()];
      json.field("trace", trace.name);
      json.field("alone_ns", one.alone.meanTotal());
      json.field("together_ns", one.together.meanTotal());
      json.field("slowdown", one.slowdown());
      writeRun(json, trace, one.together, deadline);
    });
  });
}

void writeFaultAsJson(Sink& out, const Fault& fault) {
  writeJsonObject(out, [&](JsonWriter& json) {
    const auto writeSuspect = [&](const Fault::Suspect& suspect) {
      json.field("launch", suspect.launch);
      json.field("kernel", suspect.kernel);
    };
    json.object("fault", [&] {
      json.field("trace", fault.trace);
      writeSuspect(fault.suspects.front());
      json.field("error", fault.error);
      json.objects("other_suspects", std::span(fault.suspects).subspan(1), writeSuspect);
    });
  });
}

void writeCalibrationAsJson(Sink& out, std::span<const Run> runs) {
  writeJsonObject(out, [&](JsonWriter& json) {
    json.objects("runs", runs, [&](const Run& run) {
      writeFields(json, run.info);
      json.field("total_ns", run.typical()->total());
    });
  });
}

}  // namespace gpurr::reports
