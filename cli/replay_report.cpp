#include "cli/replay_report.h"

#include <algorithm>

#include "analysis/compare/measured.h"
#include "analysis/summary/ranges.h"
#include "analysis/summary/statistics.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "gpu/partition.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::cli {
namespace {

void printPlacement(const Run& run, uint32_t smCount) {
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
  print("placement  {} to {} blocks on each of {}: {}", fewest, most, counted(used.size(), "SM"), formatSms(used));
}

void printMachine(const Trace& trace, const Run& run) {
  const Conditions& conditions = run.info.conditions;
  print("backend    {}, {}{}{}", nameOf(run.info.origin), trace.deviceOf(run).profile.name,
        conditions.smClockMhz == 0 ? "" : format(" at {} MHz", conditions.smClockMhz),
        conditions.mechanism == "green" ? ", green contexts" : "");
}

std::string accuracyOf(const RunInfo& info) {
  return format("{}, expected error {}", info.isCalibrated ? "calibrated" : "not calibrated",
                info.expectedError > 0 ? format("{:.0f}%", 100 * info.expectedError) : "unknown");
}

void printAccuracy(const RunInfo& info) {
  if (info.origin == RunOrigin::simulator) print("accuracy   {}", accuracyOf(info));
}

// Silent where each partition got what was asked for, and that was seen.
void printGrants(const RunInfo& info) {
  for (const Grant& grant : info.grants) {
    if (grant.asked == grant.granted && (grant.seen.empty() || grant.seen == grant.granted)) continue;
    print("granted    {}: asked for {}, got {} ({}){}", grant.rule, counted(grant.asked.size(), "SM"),
          grant.granted.size(), formatSms(grant.granted),
          grant.seen.empty() ? "" : format(", saw {}", grant.seen.size()));
  }
}

std::string smCountOf(const Trace& trace, const Run& run) { return std::to_string(Measured{trace, run}.smCount()); }

std::string trustIn(const Run& run) {
  if (run.info.origin == RunOrigin::simulator) return format(" ({})", accuracyOf(run.info));
  return run.info.memory ? format(" ({})", describe(*run.info.memory)) : "";
}

void printDeadline(const Run& run, Deadline deadline, const std::string& whose = {}) {
  if (!deadline) return;
  print("deadline   {} was missed in {} of {}{}", formatDuration(*deadline), missesOf(run, deadline),
        counted(run.repetitions.size(), "repetition"), whose.empty() ? "" : " by " + whose);
}

void printRun(const Trace& trace, const Run& run, Deadline deadline, size_t mostRows) {
  const Profile& profile = trace.deviceOf(run).profile;
  const RunInfo& info = run.info;
  printMachine(trace, run);
  print("partition  {}{}", info.partition,
        info.sms.empty() ? "" : format(" ({} of {} SMs)", info.sms.size(), profile.smCount()));
  printGrants(info);
  const auto [fastest, slowest] = std::ranges::minmax_element(run.repetitions, {}, &Repetition::total);
  print("total      {}{}", formatDuration(run.typical()->total()),
        run.repetitions.size() == 1
            ? ""
            : format(" (median of {}, from {} to {}, p99 {})", run.repetitions.size(), formatDuration(fastest->total()),
                     formatDuration(slowest->total()), formatDuration(tailOf(totalsOf(run)).p99)));
  printDeadline(run, deadline);
  printAccuracy(info);
  if (info.memory) print("memory     {}", describe(*info.memory));
  if (!run.placement.empty()) printPlacement(run, profile.smCount());

  printLine();
  Table table({"time", "count", "what"});
  for (const KernelTime& kernel : kernelTimes(trace, run)) {
    table.add({formatDuration(kernel.time), std::to_string(kernel.count), table.nameOfKernel(kernel.name)});
  }
  table.print(mostRows, "--all");
  if (trace.ranges.empty()) return;
  printLine();
  Table ranges({"time", "count", "NVTX range"});
  for (const KernelTime& range : rangeTimes(trace, run))
    ranges.add({formatDuration(range.time), std::to_string(range.count), range.name});
  ranges.print(mostRows, "--all");
}

}  // namespace

std::string describe(const Verification& memory) {
  std::vector<std::string> parts;
  const auto add = [&](const Verification::Counts& counts, std::string_view one, std::string_view many = {}) {
    if (counts.total() > 0) parts.push_back(format("{} of {}", counts.identical, counted(counts.total(), one, many)));
  };
  add(memory.allocations, "allocation");
  add(memory.globals, "global");
  add(memory.downloads, "copy to the host", "copies to the host");
  if (parts.empty()) return "not verified: the trace has nothing to check against";

  std::string_view verdict = memory.varying() > 0 ? "partly verified" : "verified";
  const uint64_t close = memory.allocations.close + memory.globals.close + memory.downloads.close;
  if (memory.differs()) verdict = "DIFFERENT";
  return format("{}: {} identical{}{}", verdict, joined(parts),
                close > 0 ? format("; {} within the tolerance", close) : "",
                memory.varying() > 0 ? format("; {} not deterministic", memory.varying()) : "");
}

void printRuns(const Trace& trace, std::span<const Run> runs, Deadline deadline, bool listsAll) {
  if (runs.size() == 1) return printRun(trace, runs.front(), deadline, listsAll ? SIZE_MAX : kUsualRows / 2);
  printMachine(trace, runs.front());
  for (const Run& run : runs) printGrants(run.info);
  for (const Run& run : runs) printDeadline(run, deadline, "partition " + run.info.partition);
  printLine();
  Table table({"SMs", "total", "p99", "largest", "partition"});
  for (const Run& run : runs) {
    const Tail tail = tailOf(totalsOf(run));
    table.add({smCountOf(trace, run), formatDuration(run.typical()->total()), formatDuration(tail.p99),
               formatDuration(tail.largest), run.info.partition + trustIn(run)});
  }
  table.print();
}

void printSideBySide(const Trace& merged, std::span<const Tenant> tenants, std::span<const TenantRuns> runs,
                     Deadline deadline) {
  const Run& all = merged.runs.front();
  printMachine(merged, all);
  printGrants(all.info);
  printAccuracy(all.info);
  if (!all.placement.empty()) printPlacement(all, merged.device.profile.smCount());
  for (size_t index = 0; index < tenants.size(); ++index)
    printDeadline(runs[index].together, deadline, tenants[index].trace->name);
  printLine();
  Table table({"SMs", "alone", "together", "slowdown", "trace"});
  for (size_t index = 0; index < tenants.size(); ++index) {
    const auto& [alone, together] = runs[index];
    table.add({smCountOf(merged, together), formatDuration(alone.meanTotal()), formatDuration(together.meanTotal()),
               format("{:.2f}x", runs[index].slowdown()),
               format("{}@{}{}", tenants[index].trace->name, together.info.partition, trustIn(together))});
  }
  table.print();
}

}  // namespace gpurr::cli
