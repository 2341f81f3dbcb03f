#include "reports/replay.h"

#include <algorithm>

#include "analysis/compare/measured.h"
#include "analysis/summary/ranges.h"
#include "analysis/summary/statistics.h"
#include "gpu/partition.h"
#include "reports/text/table.h"
#include "reports/verification.h"
#include "support/options.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::reports {
namespace {

void writePlacement(Sink& out, const Run& run, uint32_t smCount) {
  std::vector<uint64_t> blocksOnSm(smCount);
  for (const auto& [operation, blocks] : run.placement) {
    for (const SmId sm : blocks.sms) ++blocksOnSm[number(sm)];
  }
  std::vector<SmId> used;
  for (uint16_t sm = 0; sm < smCount; ++sm) {
    if (blocksOnSm[sm] > 0) used.push_back(SmId{sm});
  }
  std::erase(blocksOnSm, 0);
  const auto [fewest, most] = std::ranges::minmax(blocksOnSm);
  out.print("placement  {} to {} blocks on each of {}: {}", fewest, most, counted(used.size(), "SM"), formatSms(used));
}

void writeMachine(Sink& out, const Trace& trace, const Run& run) {
  const Conditions& conditions = run.info.conditions;
  out.print("backend    {}, {}{}{}", nameOf(run.info.origin), trace.deviceOf(run).profile.name,
            conditions.smClockMhz == 0 ? "" : format(" at {} MHz", conditions.smClockMhz),
            conditions.mechanism == "green" ? ", green contexts" : "");
}

std::string accuracyOf(const RunInfo& info) {
  return format("{}, expected error {}", info.isCalibrated ? "calibrated" : "not calibrated",
                info.expectedError > 0 ? format("{:.0f}%", 100 * info.expectedError) : "unknown");
}

void writeAccuracy(Sink& out, const RunInfo& info) {
  if (info.origin == RunOrigin::simulator) out.print("accuracy   {}", accuracyOf(info));
}

// Silent where each partition got what was asked for, and that was seen.
void writeGrants(Sink& out, const RunInfo& info) {
  for (const Grant& grant : info.grants) {
    if (grant.asked == grant.granted && (grant.seen.empty() || grant.seen == grant.granted)) continue;
    out.print("granted    {}: asked for {}, got {} ({}){}", grant.rule, counted(grant.asked.size(), "SM"),
              grant.granted.size(), formatSms(grant.granted),
              grant.seen.empty() ? "" : format(", saw {}", grant.seen.size()));
  }
}

std::string smCountOf(const Trace& trace, const Run& run) { return std::to_string(Measured{trace, run}.smCount()); }

std::string trustIn(const Run& run) {
  if (run.info.origin == RunOrigin::simulator) return format(" ({})", accuracyOf(run.info));
  return run.info.memory ? format(" ({})", describe(*run.info.memory)) : "";
}

void writeDeadline(Sink& out, const Run& run, Deadline deadline, const std::string& whose = {}) {
  if (!deadline) return;
  out.print("deadline   {} was missed in {} of {}{}", formatDuration(*deadline), missesOf(run, deadline),
            counted(run.totals().size(), "repetition"), whose.empty() ? "" : " by " + whose);
}

void writeRun(Sink& out, const Trace& trace, const Run& run, Deadline deadline, size_t mostRows) {
  const Profile& profile = trace.deviceOf(run).profile;
  const RunInfo& info = run.info;
  writeMachine(out, trace, run);
  out.print("partition  {}{}", info.partition,
            info.sms.empty() ? "" : format(" ({} of {} SMs)", info.sms.size(), profile.smCount()));
  writeGrants(out, info);
  const std::vector<Nanoseconds> totals = run.totals();
  const auto [fastest, slowest] = std::ranges::minmax(totals);
  out.print("total      {}{}", formatDuration(run.typical()->total()),
            totals.size() == 1
                ? ""
                : format(" (median of {}, from {} to {}, p99 {})", totals.size(), formatDuration(fastest),
                         formatDuration(slowest), formatDuration(tailOf(totalsOf(run)).p99)));
  writeDeadline(out, run, deadline);
  writeAccuracy(out, info);
  if (info.memory) out.print("memory     {}", describe(*info.memory));
  if (!run.placement.empty()) writePlacement(out, run, profile.smCount());

  out.line();
  Table table({"time", "count", "what"});
  for (const KernelTime& kernel : kernelTimes(trace, run)) {
    table.add({formatDuration(kernel.time), std::to_string(kernel.count), table.nameOfKernel(kernel.name)});
  }
  table.write(out, mostRows, Option::all);
  if (trace.ranges.empty()) return;
  out.line();
  Table ranges({"time", "count", "NVTX range"});
  for (const KernelTime& range : rangeTimes(trace, run))
    ranges.add({formatDuration(range.time), std::to_string(range.count), range.name});
  ranges.write(out, mostRows, Option::all);
}

}  // namespace

void writeRuns(Sink& out, const Trace& trace, std::span<const Run> runs, Deadline deadline, bool listsAll) {
  if (runs.size() == 1) return writeRun(out, trace, runs.front(), deadline, listsAll ? SIZE_MAX : kUsualRows / 2);
  writeMachine(out, trace, runs.front());
  for (const Run& run : runs) writeGrants(out, run.info);
  for (const Run& run : runs) writeDeadline(out, run, deadline, "partition " + run.info.partition);
  out.line();
  Table table({"SMs", "total", "p99", "largest", "partition"});
  for (const Run& run : runs) {
    const Tail tail = tailOf(totalsOf(run));
    table.add({smCountOf(trace, run), formatDuration(run.typical()->total()), formatDuration(tail.p99),
               formatDuration(tail.largest), run.info.partition + trustIn(run)});
  }
  table.write(out);
}

void writeSideBySide(Sink& out, const Trace& merged, std::span<const Trace> members, std::span<const MemberRuns> runs,
                     Deadline deadline) {
  const Run& all = merged.runs.front();
  writeMachine(out, merged, all);
  writeGrants(out, all.info);
  writeAccuracy(out, all.info);
  if (!all.placement.empty()) writePlacement(out, all, merged.device.profile.smCount());
  for (size_t index = 0; index < members.size(); ++index)
    writeDeadline(out, runs[index].together, deadline, members[index].name);
  out.line();
  Table table({"SMs", "alone", "together", "slowdown", "trace"});
  for (size_t index = 0; index < members.size(); ++index) {
    const auto& [alone, together] = runs[index];
    table.add({smCountOf(merged, together), formatDuration(alone.meanTotal()), formatDuration(together.meanTotal()),
               format("{:.2f}x", runs[index].slowdown()),
               format("{}@{}{}", members[index].name, together.info.partition, trustIn(together))});
  }
  table.write(out);
}

void writeWaves(Sink& out, const Trace& trace, std::span<const Run> runs, Nanoseconds wave, bool listsAll) {
  const auto inWaves = [&](Nanoseconds time) { return (time + wave / 2) / wave; };
  for (const Run& run : runs) {
    if (&run != runs.data()) out.line();
    writeMachine(out, trace, run);
    out.print("partition  {}", run.info.partition);
    out.print("total      {} waves", inWaves(run.typical()->total()));
    out.line();
    Table table({"waves", "count", "what"});
    for (const KernelTime& kernel : kernelTimes(trace, run)) {
      if (inWaves(kernel.time) > 0)
        table.add(
            {std::to_string(inWaves(kernel.time)), std::to_string(kernel.count), table.nameOfKernel(kernel.name)});
    }
    table.write(out, listsAll ? SIZE_MAX : kUsualRows, Option::all);
  }
}

void writeCalibration(Sink& out, std::span<const Run> runs) {
  Table table({"total", "partition"});
  for (const Run& run : runs) table.add({formatDuration(run.typical()->total()), run.info.partition});
  table.write(out);
}

}  // namespace gpurr::reports
