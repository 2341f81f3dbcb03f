#include "analysis/comparison.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "gpu/kernel_name.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::cli {
namespace {

std::vector<std::string> rowFor(Nanoseconds before, Nanoseconds after, std::string count, std::string name) {
  const auto shown = [](Nanoseconds time) { return time.count() > 0 ? formatDuration(time) : "-"; };
  const bool hasRatio = before.count() > 0 && after.count() > 0;
  return {shown(before),
          shown(after),
          (after >= before ? "+" : "") + formatDuration(after - before),
          hasRatio ? format("{:.2f}x", static_cast<double>(after.count()) / static_cast<double>(before.count())) : "-",
          std::move(count),
          std::move(name)};
}

std::vector<std::string> rowFor(const Comparison::Kernel& pair, std::string name) {
  const auto& [symbol, before, after] = pair;
  const std::string count =
      before.count == after.count ? std::to_string(after.count) : format("{} -> {}", before.count, after.count);
  return rowFor(before.time, after.time, count, std::move(name));
}

void printText(const Comparison& result, double threshold, size_t mostKernels) {
  for (const auto& [label, side] : {std::pair("base", &result.before), std::pair("new ", &result.after)}) {
    print("{}  {}: {}, partition {}, {}", label, side->trace, nameOf(side->run.backend), side->run.partition,
          side->gpu);
  }
  printLine();
  Table table({"base", "new", "change", "ratio", "count", "what"});
  table.add(rowFor(result.before.total, result.after.total, "", "TOTAL, first start to last end"));
  const bool showsWork =
      result.before.run.backend == Backend::recording || result.after.run.backend == Backend::recording;
  if (showsWork) table.add(rowFor(result.before.work, result.after.work, "", "WORK, all durations added up"));
  for (const Comparison::Kernel& kernel : result.kernels) table.add(rowFor(kernel, table.nameOfKernel(kernel.name)));
  table.print(mostKernels, "--all");
  if (!result.ranges.empty()) {
    printLine();
    Table ranges({"base", "new", "change", "ratio", "count", "NVTX range"});
    for (const Comparison::Kernel& range : result.ranges) ranges.add(rowFor(range, range.name));
    ranges.print(mostKernels, "--all");
  }
  printLine();
  print("verdict: {} ({:+.1f}%, threshold {:g}%)", nameOf(result.verdict), 100 * result.change, 100 * threshold);
  for (const std::string& doubt : result.doubts) print("because  {}", doubt);
}

Json jsonOf(const Comparison::Side& side) {
  Json json = cli::jsonOf(side.run);
  json.update(
      {{"trace", side.trace}, {"gpu", side.gpu}, {"total_ns", side.total.count()}, {"work_ns", side.work.count()}});
  return json;
}

Json jsonOf(const Comparison& result, double threshold) {
  Json kernels = Json::array();
  for (const auto& [name, before, after] : result.kernels) {
    kernels.push_back({{"name", name},
                       {"short_name", shortName(name)},
                       {"base_launches", before.count},
                       {"new_launches", after.count},
                       {"base_ns", before.time.count()},
                       {"new_ns", after.time.count()}});
  }
  Json ranges = Json::array();
  for (const auto& [name, before, after] : result.ranges) {
    ranges.push_back({{"name", name}, {"base_ns", before.time.count()}, {"new_ns", after.time.count()}});
  }
  return {{"verdict", nameOf(result.verdict)}, {"change", result.change},       {"threshold", threshold},
          {"doubts", result.doubts},           {"notes", result.notes},         {"base", jsonOf(result.before)},
          {"new", jsonOf(result.after)},       {"kernels", std::move(kernels)}, {"ranges", std::move(ranges)}};
}

class CompareCommand : public Command {
 public:
  Syntax syntax() override {
    return {.name = "compare",
            .summary = "Show what changed between the last runs of two traces; exit with 1 if NEW is slower",
            .example = "gpurr compare full.gpurr half.gpurr --threshold 3%",
            .arguments = {{"BASE", "The trace to compare with", before_}, {"NEW", "The trace to judge", after_}},
            .options = {{"--threshold", "X%", "The change that counts as one (default: 5%)",
                         [this](const std::string& text) { threshold_ = parsePercentage(text); }}},
            .flags = {{"--all", "List every kernel, not only those that changed most", all_}, jsonFlag(json_)}};
  }

  int run() override {
    const Trace before = openTrace(before_);
    const Comparison result = compare(before, openTrace(after_), threshold_);
    for (const std::string& line : result.notes) note(line);
    if (json_) {
      printJson(jsonOf(result, threshold_));
    } else {
      printText(result, threshold_, all_ ? SIZE_MAX : kUsualRows);
    }
    if (result.verdict == Verdict::inconclusive) return exit_status::kInconclusive;
    return result.verdict == Verdict::slower ? exit_status::kFinding : exit_status::kFine;
  }

 private:
  std::string before_;
  std::string after_;
  double threshold_ = 0.05;
  bool all_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> compareCommand() { return std::make_unique<CompareCommand>(); }

}  // namespace gpurr::cli
