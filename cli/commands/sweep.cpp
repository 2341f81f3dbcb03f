#include "api/sweep.h"

#include "api/choices.h"
#include "cli/options/backends.h"
#include "cli/output/terminal.h"
#include "reports/sweep.h"
#include "support/text.h"

namespace gpurr::cli {
namespace {

uint64_t parseNumber(std::string_view text) {
  if (const auto value = parseUnsigned(trimmed(text))) return *value;
  throw badInput("'{}' is not a whole number", text);
}

void tellIfWrong(const RunInfo& run) {
  if (run.computedOtherResults()) tell("error: ", format("the replay in {} computed different results", run.partition));
}

class SweepCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{
        .name = "sweep",
        .summary = "Time a trace in partitions of many sizes, or find the best split of the GPU between two",
        .example =
            "gpurr sweep step.gpurr --range decode --target 1.1x\n"
            "  gpurr sweep prefill.gpurr decode.gpurr",
        .options = {{"--target", "1.1x|5ms",
                     "Name the smallest partition that meets this target; with two traces, it is the first one's",
                     [this](const std::string& text) { request_.options.target = parseTarget(text); }},
                    {"--sizes", "N,N,...",
                     "Try these numbers of SMs (default: about 16 sizes, and finer ones near the target)",
                     [this](const std::string& text) { request_.options.sizes = api::parseSizes(text); }},
                    {"--layout", "packed|spread|both",
                     "Try these layouts (default: both for one trace, packed for two)",
                     [this](const std::string& text) { layouts_ = api::parseLayouts(text); }},
                    {"--range", "GLOB", "Time one occurrence of this NVTX range",
                     [this](const std::string& text) { narrow(api::SweepRequest::NvtxRange{text}); }},
                    {"--graph", "ID", "Time one launch of this CUDA graph",
                     [this](const std::string& text) { narrow(api::SweepRequest::Graph{parseNumber(text)}); }},
                    {"--launches", "A-B", "Time these launches",
                     [this](const std::string& text) { narrow(parseLaunchSpan(text)); }},
                    {"--top", "N", "Give this many of the longest kernels a curve of their own (default: 5)",
                     [this](const std::string& text) { request_.options.topKernels = parseNumber(text); }},
                    {"-o,--output", "FILE", "Write a trace with all the runs, for gpurr report",
                     into(request_.output)}},
        .flags = {{"--placement", "Keep the SM and start of every block in the output", request_.keepsPlacement},
                  strictReplayFlag(isStrict_),
                  jsonFlag(json_)},
        .operands = {{"TRACE", "One trace, or two to run side by side", paths_}}};
    std::ranges::move(backendOptions(request_.backend), std::back_inserter(syntax.options));
    return syntax;
  }

  int run() override {
    giveWayTo(request_.output);
    if (paths_.size() > 2) throw badInput("a sweep takes one trace or two, not {}", paths_.size());
    return statusOf(paths_.size() == 1 ? sweepOne() : splitBetweenTwo(), isStrict_);
  }

 private:
  bool isNarrowed() const { return !std::holds_alternative<std::monostate>(request_.timed); }

  void narrow(api::SweepRequest::Timed timed) {
    if (isNarrowed()) throw badInput("only one of --range, --graph and --launches can be given");
    request_.timed = std::move(timed);
  }

  api::Outcome sweepOne() {
    request_.trace = paths_.front();
    if (layouts_) request_.options.layouts = *layouts_;
    const auto [trace, scope, sweep, outcome] = api::sweep(request_, terminalContext());
    for (const Run& run : sweep.runs) tellIfWrong(run.info);
    (json_ ? reports::writeSweepAsJson : reports::writeSweep)(standardOutput(), trace, scope, sweep);
    return outcome;
  }

  api::Outcome splitBetweenTwo() {
    if (isNarrowed()) {
      throw badInput("--range, --graph and --launches cannot be used with two traces")
          .advising("gpurr trim, to cut out a part of either");
    }
    if (!request_.output.empty() || request_.keepsPlacement) {
      throw badInput("-o and --placement cannot be used with two traces")
          .advising("gpurr replay A@P B@Q -o FILE with the best split");
    }
    api::SplitRequest request{.traces = {paths_.front(), paths_.back()}, .backend = request_.backend};
    request_.options.layouts = layouts_.value_or(request.options.layouts);
    request.options = request_.options;
    const auto [traces, search, outcome] = api::findSplit(request, terminalContext());
    std::ranges::for_each(search.runs, tellIfWrong);
    (json_ ? reports::writeSplitsAsJson : reports::writeSplits)(standardOutput(), traces.front(), traces.back(),
                                                                search);
    return outcome;
  }

  api::SweepRequest request_;
  std::vector<std::string> paths_;
  std::optional<std::vector<std::string>> layouts_;
  bool isStrict_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> sweepCommand() { return std::make_unique<SweepCommand>(); }

}  // namespace gpurr::cli
