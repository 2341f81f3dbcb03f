#include "analysis/summary/summary.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "gpu/kernel_name.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::cli {
namespace {

std::optional<Nanoseconds> medianTotal(const Summary::RunLine& run) {
  return run.totals.empty() ? std::nullopt : std::optional(medianOf(run.totals));
}

std::string describe(const Summary::RunLine& run) {
  std::string text = format("{}, partition {}", nameOf(run.info.origin), run.info.partition);
  if (const auto total = medianTotal(run)) text += ", " + formatDuration(*total);
  if (run.totals.size() > 1) text += format(" (median of {})", run.totals.size());
  if (run.info.driverVersion != 0) text += ", CUDA driver " + formatDriverVersion(run.info.driverVersion);
  return text;
}

void printText(const std::string& path, const Summary& summary, size_t mostKernels) {
  const Origin& origin = summary.origin;
  print("trace     {}, {}, {}", path, formatSize(summary.fileBytes), summary.gaps.none() ? "complete" : "INCOMPLETE");
  for (const std::string& gap : summary.gaps.describe()) print("missing   {}", gap);
  print("program   {}", joined(origin.command, " "));
  if (!origin.environment.empty()) print("with      {}", joined(origin.environment, " "));
  if (origin.kind == Origin::Kind::dryRun) print("dry run   on a virtual device, which executed no kernel");
  print("window    {}", origin.window);
  if (summary.device) {
    const Profile& profile = summary.device->profile;
    print("GPU       {} ({}), {} SMs", profile.name, profile.architecture(), profile.smCount());
  }
  print("work      {} ({} with a QMD), {} and {} in {}", counted(summary.launches, "launch", "launches"),
        summary.launchesWithQmd, counted(summary.copies, "copy", "copies"), counted(summary.fills, "fill"),
        counted(summary.streams, "stream"));
  if (summary.graphLaunches > 0) {
    print("graphs    launched {}, with {} of the launches; those get QMDs in a replay",
          counted(summary.graphLaunches, "time"), summary.launchesInGraphs);
  }
  std::vector<std::string> ranges;
  for (const auto& [name, count] : summary.ranges) {
    if (ranges.size() < mostKernels) ranges.push_back(format("{} ({})", name, count));
  }
  if (!ranges.empty()) print("ranges    {}{}", joined(ranges), ranges.size() < summary.ranges.size() ? ", ..." : "");
  print("data      {} of {}, {} of {}; {}", counted(summary.allocations, "allocation"),
        formatSize(summary.allocatedBytes), counted(summary.modules.size(), "module"), formatSize(summary.codeBytes),
        origin.hasData ? "stored" : "not stored");
  for (size_t run = 0; run < summary.runs.size(); ++run) print("run {:<6}{}", run, describe(summary.runs[run]));
  if (summary.kernels.empty()) return;

  printLine();
  Table table({"launches", "from", "kernel"});
  for (const Summary::Kernel& kernel : summary.kernels) {
    table.add(
        {std::to_string(kernel.launches), kernel.file.empty() ? "-" : kernel.file, table.nameOfKernel(kernel.name)});
  }
  table.print(mostKernels, "--all");
}

Json jsonOf(const Summary& summary) {
  Json json = {{"launches", summary.launches},
               {"qmds", summary.launchesWithQmd},
               {"complete", summary.gaps.none()},
               {"missing", summary.gaps.describe()},
               {"copies", summary.copies},
               {"fills", summary.fills},
               {"operations", summary.operations},
               {"streams", summary.streams},
               {"allocations", summary.allocations},
               {"allocated_bytes", summary.allocatedBytes},
               {"graph_launches", summary.graphLaunches},
               {"launches_in_graphs", summary.launchesInGraphs},
               {"ranges", summary.ranges},
               {"modules", Json::array()},
               {"origin", std::array{"recording", "imported", "dry-run"}.at(number(summary.origin.kind))},
               {"has_data", summary.origin.hasData},
               {"window", summary.origin.window},
               {"command", summary.origin.command},
               {"environment", summary.origin.environment},
               {"device", summary.device ? cli::jsonOf(*summary.device) : Json()},
               {"runs", Json::array()},
               {"kernels", Json::array()}};
  for (const Module& module : summary.modules) {
    json["modules"].push_back({{"file", module.file},
                               {"bytes", module.image.size},
                               {"registered_kernels", module.registeredKernels},
                               {"registered_variables", module.registeredVariables}});
  }
  for (const Summary::RunLine& run : summary.runs) {
    Json& entry = json["runs"].emplace_back(cli::jsonOf(run.info));
    if (const auto total = medianTotal(run)) entry["total_ns"] = total->count();
  }
  for (const Summary::Kernel& kernel : summary.kernels) {
    json["kernels"].push_back({{"name", kernel.name},
                               {"short_name", shortName(kernel.name)},
                               {"file", kernel.file},
                               {"launches", kernel.launches}});
  }
  return json;
}

class InfoCommand : public Command {
 public:
  Syntax syntax() override {
    return {.name = "info",
            .summary = "Summarise a trace, and check that it is whole",
            .example = "gpurr info step.gpurr",
            .arguments = {{"TRACE", "The trace to read", path_}},
            .flags = {{"--all", "List every kernel, not only the most launched", all_}, jsonFlag(json_)}};
  }

  int run() override {
    const Summary summary = summarize(File::openToRead(path_));
    if (json_) {
      printJson(jsonOf(summary));
    } else {
      printText(path_, summary, all_ ? SIZE_MAX : kUsualRows);
    }
    return exit_status::kFine;
  }

 private:
  std::string path_;
  bool all_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> infoCommand() { return std::make_unique<InfoCommand>(); }

}  // namespace gpurr::cli
