#include <future>

#include "analysis/code/binary_comparison.h"
#include "analysis/code/device_code.h"
#include "cli/code_input.h"
#include "cli/gate.h"
#include "cli/terminal.h"
#include "cli/waves.h"
#include "fatbin/host_file.h"
#include "traces/model/outline.h"

namespace gpurr::cli {
namespace {

// A comparison says itself if a trace is incomplete.
Trace load(const std::string& path) {
  File file = File::openToRead(path);
  if (const Mapping mapping = Mapping::readOnly(file); fatbin::mayHoldCode(mapping.bytes()))
    throw badInput("{} is a binary, not a trace", path).advising("--arch sm_NN, to compare two binaries");
  return loadOutline(std::move(file));
}

class CompareCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{
        .name = "compare",
        .summary = "Show what changed between two runs or two binaries; exit with 1 if NEW is slower or worse",
        .example =
            "gpurr compare full.gpurr half.gpurr --threshold 3%\n"
            "  gpurr compare old/libkernels.so new/libkernels.so --arch sm_90",
        .arguments = {{"BASE", "The trace to compare with; alone, its last two runs are compared", before_},
                      {"NEW", "The trace to judge", after_, /*isOptional=*/true}},
        .options = gate_.criteriaOptions(),
        .flags = gate_.criteriaFlags()};
    syntax.options.push_back(runOption("--base-run", "Which run of BASE, from 0 (default: the last)", runBefore_));
    syntax.options.push_back(runOption("--new-run", "Which run of NEW (default: the last)", runAfter_));
    syntax.options.push_back(archOption("Compare the compiled kernels of two binaries for this GPU", gpu_));
    std::ranges::move(gate_.outputOptions(), std::back_inserter(syntax.options));
    syntax.flags.push_back({"--all", "List every kernel, not only those that changed most", gate_.listsAll});
    syntax.flags.push_back(jsonFlag(json_));
    return syntax;
  }

  int run() override {
    if (json_) gate_.chooseJson();
    gate_.requireWritable({before_, after_});
    if (gpu_) return compareBinaries(*gpu_);
    if (after_.empty()) return compareRunsOf(load(before_));
    std::future<Trace> loading = std::async(std::launch::async, load, after_);
    // Left to the process's end: freeing long traces piece by piece would add a fifth to the time.
    static const Trace& before = *new Trace(load(before_));
    static const Trace& after = *new Trace(loading.get());
    if (!gate_.criteria.isStructureOnly && (isDryRunWithoutTimes(before) || isDryRunWithoutTimes(after))) {
      note("a dry run has no times, so only the structure is judged");
      gate_.criteria.isStructureOnly = true;
    }
    return gate_.judge(runOf(before, runBefore_), runOf(after, runAfter_));
  }

 private:
  int compareRunsOf(const Trace& trace) const {
    const Measured after = runOf(trace, runAfter_);
    const size_t position = after.index().value_or(0);
    if (!runBefore_ && position == 0)
      throw badInput("{} has no earlier run to compare with", trace.name).advising("a second trace");
    return gate_.judge(runOf(trace, runBefore_.value_or(position - 1)), after);
  }

  int compareBinaries(fatbin::Architecture gpu) const {
    const Criteria& criteria = gate_.criteria;
    if (after_.empty()) throw badInput("--arch compares two binaries, and there is only one");
    if (runBefore_ || runAfter_ || criteria.threshold || criteria.minChange || criteria.grouping != Grouping::kernel)
      throw badInput("with --arch nothing runs, so there are no runs, times, streams or ranges to choose from");
    const OccupancyQuestion question{profileOfArchitecture(gpu)};
    const DeviceCode before = openDeviceCode(before_);
    const DeviceCode after = openDeviceCode(after_);
    Comparison result = gpurr::compareBinaries(before.file, after.file, question, criteria.limits);
    for (const DeviceCode* code : {&before, &after}) {
      if (code->gaps.empty()) continue;
      result.doubts.push_back(format("{} is incomplete: {}", code->file.name, code->gaps.front()));
      result.verdict = Verdict::inconclusive;
    }
    return gate_.conclude(result);
  }

  std::string before_;
  std::string after_;
  std::optional<size_t> runBefore_;
  std::optional<size_t> runAfter_;
  std::optional<fatbin::Architecture> gpu_;
  Gate gate_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> compareCommand() { return std::make_unique<CompareCommand>(); }

}  // namespace gpurr::cli
