#include "api/compare.h"

#include "api/group.h"
#include "cli/options/common.h"
#include "cli/options/gate.h"
#include "cli/output/terminal.h"
#include "reports/group.h"

namespace gpurr::cli {
namespace {

class CompareCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{
        .name = "compare",
        .summary = "Show what changed between two runs or two binaries; exit with 1 if NEW is slower or worse",
        .example =
            "gpurr compare full.gpurr half.gpurr --threshold 3%\n"
            "  gpurr compare 'base.rank*.gpurr' 'new.rank*.gpurr'\n"
            "  gpurr compare old/libkernels.so new/libkernels.so --arch sm_90",
        .arguments = {{"BASE", "The trace to compare with. Without NEW, its last two runs are compared",
                       request_.before},
                      {"NEW", "The trace to judge", request_.after, /*isOptional=*/true}},
        .options = gate_.criteriaOptions(),
        .flags = gate_.criteriaFlags()};
    syntax.options.push_back(
        runOption("--base-run", "Use this run of BASE, counting from 0 (default: the last)", request_.runs.before));
    syntax.options.push_back(runOption("--new-run", "Use this run of NEW (default: the last)", request_.runs.after));
    syntax.options.push_back(
        archOption("Compare the compiled kernels of two binaries or wheels for these GPUs", request_.gpus));
    std::ranges::move(gate_.outputOptions(), std::back_inserter(syntax.options));
    syntax.flags.push_back({"--all", "List every kernel, not only those that changed most", gate_.listsAll});
    syntax.flags.push_back(jsonFlag(json_));
    return syntax;
  }

  int run() override {
    if (json_) gate_.chooseJson();
    gate_.requireWritable({request_.before, request_.after});
    request_.criteria = gate_.criteria;
    if (api::comparesGroups(request_)) return runOnGroups();
    result_ = api::compare(request_, terminalContext());
    return gate_.conclude(result_.comparison);
  }

 private:
  int runOnGroups() const {
    const GroupComparison compared = api::compareGroups(request_, terminalContext());
    if (gate_.printsTable()) reports::writeRanks(standardOutput(), compared);
    return gate_.conclude(compared.comparison, [&](JsonWriter& json) { reports::writeRanks(json, compared); });
  }

  api::CompareRequest request_;
  api::Compared result_;  // a member, so that the process ends without freeing the traces
  Gate gate_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> compareCommand() { return std::make_unique<CompareCommand>(); }

}  // namespace gpurr::cli
