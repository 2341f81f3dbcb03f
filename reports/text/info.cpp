#include "reports/info.h"

#include "reports/savings.h"
#include "reports/text/table.h"
#include "support/options.h"
#include "support/text.h"
#include "support/units.h"
#include "traces/model/exit_status.h"

namespace gpurr::reports {
namespace {

std::string describe(const Summary::RunLine& run) {
  std::string text = format("{}, partition {}", nameOf(run.info.origin), run.info.partition);
  if (const auto total = run.medianTotal()) text += ", " + formatDuration(*total);
  if (run.totals.size() > 1) text += format(" (median of {})", run.totals.size());
  if (run.info.driverVersion != 0) text += ", CUDA driver " + formatDriverVersion(run.info.driverVersion);
  return text;
}

void writeProgram(Sink& out, const Summary& summary) {
  const Origin& origin = summary.origin;
  out.print("program   {}", joined(origin.command, " "));
  if (const auto failure = summary.runs.empty() ? std::nullopt : failureOfProgram(summary.runs.front().info))
    out.print("failed    {}", failure->text());
  if (!origin.environment.empty()) out.print("with      {}", joined(origin.environment, " "));
  if (origin.kind == Origin::Kind::dryRun) out.print("dry run   on a virtual device, which executed no kernel");
  if (!origin.window.empty()) out.print("window    {}", origin.window);
  if (const std::optional<JobRank>& place = origin.rank)
    out.print("rank      {} of {}{}", place->rank, place->size, place->job.empty() ? "" : " in job " + place->job);
}

void writeWork(Sink& out, const Summary& summary, size_t mostRanges) {
  out.print("work      {} ({} with a QMD), {} and {} in {}", counted(summary.launches, "launch", "launches"),
            summary.launchesWithQmd, counted(summary.copies, "copy", "copies"), counted(summary.fills, "fill"),
            counted(summary.streams, "stream"));
  if (summary.graphLaunches > 0) {
    out.print("graphs    launched {}. They hold {} of the launches, which get QMDs only in a replay",
              counted(summary.graphLaunches, "time"), summary.launchesInGraphs);
  }
  if (!summary.greenContextSms.empty()) {
    std::vector<std::string> sizes;
    for (const uint32_t sms : summary.greenContextSms) sizes.push_back(std::to_string(sms));
    out.print("contexts  green contexts of {} SMs", joined(sizes));
  }
  for (const auto& [key, sum] : summary.exchanges) {
    const auto& [communicator, kind] = key;
    out.print("stand-in  {} x {}, {} in {}{}", sum.count, nameOf(kind), formatSize(sum.bytes), formatDuration(sum.time),
              communicator.size > 0
                  ? format(", as rank {} of {} in {:016x}", communicator.rank, communicator.size, communicator.id)
                  : "");
  }
  std::vector<std::string> ranges;
  for (const auto& [name, count] : summary.ranges) {
    if (ranges.size() < mostRanges) ranges.push_back(format("{} ({})", name, count));
  }
  if (!ranges.empty())
    out.print("ranges    {}{}", joined(ranges), ranges.size() < summary.ranges.size() ? ", ..." : "");
}

}  // namespace

void writeText(Sink& out, const Summary& summary, size_t mostKernels) {
  out.print("trace     {}, {}, {}", summary.name, formatSize(summary.fileBytes),
            summary.gaps.none() ? "complete" : "INCOMPLETE");
  for (const std::string& gap : summary.gaps.describe()) out.print("missing   {}", gap);
  writeProgram(out, summary);
  if (summary.device) {
    const Profile& profile = summary.device->profile;
    out.print("GPU       {} ({}), {} SMs", profile.name, profile.architecture(), profile.smCount());
  }
  writeWork(out, summary, mostKernels);
  out.print("data      {} of {}, {} of {}; {}", counted(summary.allocations, "allocation"),
            formatSize(summary.allocatedBytes), counted(summary.modules.size(), "module"),
            formatSize(summary.codeBytes), summary.origin.hasData ? "stored" : "not stored");
  writeLines(out, summary.savings);
  for (size_t run = 0; run < summary.runs.size(); ++run) out.print("run {:<6}{}", run, describe(summary.runs[run]));
  if (summary.kernels.empty()) return;

  out.line();
  Table table({"launches", "from", "kernel"});
  for (const Summary::Kernel& kernel : summary.kernels) {
    table.add(
        {std::to_string(kernel.launches), kernel.file.empty() ? "-" : kernel.file, table.nameOfKernel(kernel.name)});
  }
  table.write(out, mostKernels, Option::all);
}

}  // namespace gpurr::reports
