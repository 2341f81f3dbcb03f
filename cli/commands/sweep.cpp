#include "reports/sweep.h"

#include <set>

#include "api/files.h"
#include "cli/options/backends.h"
#include "cli/output/terminal.h"
#include "support/text.h"
#include "traces/format/output_file.h"

namespace gpurr::cli {
namespace {

uint64_t parseNumber(std::string_view text) {
  if (const auto value = parseUnsigned(trimmed(text))) return *value;
  throw badInput("'{}' is not a whole number", text);
}

std::vector<uint32_t> parseSizes(const std::string& text) {
  std::vector<uint32_t> sizes;
  for (const std::string_view item : split(text, ',')) {
    const uint64_t sms = parseNumber(item);
    if (sms == 0 || sms > kMaxSms) throw badInput("no partition has {} SMs", sms);
    sizes.push_back(static_cast<uint32_t>(sms));
  }
  return sizes;
}

std::vector<std::string> parseLayouts(const std::string& text) {
  if (text == "both") return {"packed", "spread"};
  if (text == "packed" || text == "spread") return {text};
  throw badInput("'{}' is not a layout", text).advising("packed, spread or both");
}

// Tells each note once. False if a replay computed something else than the recording.
bool vet(const std::vector<RunInfo>& runs) {
  std::set<std::string> told;
  bool areRight = true;
  for (const RunInfo& run : runs) {
    tellNotes(run, told);
    if (!run.computedOtherResults()) continue;
    tell("error: ", format("the replay in {} computed different results", run.partition));
    areRight = false;
  }
  return areRight;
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
        .options = {{"--target", "1.1x|5ms", "Name the smallest partition that meets it; of two traces, for the first",
                     [this](const std::string& text) { request_.target = parseTarget(text); }},
                    {"--sizes", "N,N,...", "Numbers of SMs (default: about 16, and finer ones near the target)",
                     [this](const std::string& text) { request_.sizes = parseSizes(text); }},
                    {"--layout", "packed|spread|both", "Default: both for one trace, packed for two",
                     [this](const std::string& text) { layouts_ = parseLayouts(text); }},
                    {"--range", "GLOB", "Time one occurrence of this NVTX range",
                     [this](const std::string& text) { narrow(scopeOfRange, text); }},
                    {"--graph", "ID", "Time one launch of this CUDA graph",
                     [this](const std::string& text) { narrow(scopeOfGraph, parseNumber(text)); }},
                    {"--launches", "A-B", "Time these launches",
                     [this](const std::string& text) { narrow(scopeOfLaunches, parseLaunchSpan(text)); }},
                    {"--top", "N", "How many kernels get a curve of their own (default: 5)",
                     [this](const std::string& text) { request_.topKernels = parseNumber(text); }},
                    {"-o,--output", "FILE", "Write a trace with all the runs, for gpurr report", into(output_)}},
        .flags = {{"--placement", "Keep the SM and start of every block, for -o", backends_.withPlacement},
                  jsonFlag(json_)},
        .operands = {{"TRACE", "One trace, or two to run side by side", paths_}}};
    std::ranges::move(backends_.options(), std::back_inserter(syntax.options));
    return syntax;
  }

  int run() override {
    if (paths_.size() > 2) throw badInput("a sweep takes one trace or two, not {}", paths_.size());
    if (backends_.withPlacement && output_.empty())
      throw badInput("--placement is kept only in the file that -o names");
    backends_.hardware.searchesForNondeterminism = false;
    return paths_.size() == 1 ? sweepOne() : splitBetweenTwo();
  }

 private:
  template <class MakeScope, class Selector>
  void narrow(MakeScope make, Selector selector) {
    if (scopeOf_) throw badInput("only one of --range, --graph and --launches can be given");
    scopeOf_ = [=](const Trace& trace) { return make(trace, selector); };
  }

  int sweepOne() {
    if (!output_.empty()) {
      OutputFile::requireWritable(output_, paths_.front());
      backends_.requireWritable(output_);
    }
    if (layouts_) request_.layouts = *layouts_;
    Trace trace = api::openTrace(paths_.front(), terminalContext());
    const Scope scope = scopeOf_ ? scopeOf_(trace) : scopeOfTrace(trace);
    Sweep result = sweep(trace, backends_.deviceFor(trace), scope, request_,
                         [&](std::span<const PlanRequest> requests) { return backends_.replay(trace, requests); });
    std::vector<RunInfo> runs;
    for (const Run& run : result.runs) runs.push_back(run.info);
    const bool areRight = vet(runs);
    (json_ ? reports::writeSweepAsJson : reports::writeSweep)(standardOutput(), trace, scope, result);
    if (!output_.empty()) {
      std::ranges::move(result.runs, std::back_inserter(trace.runs));
      api::writeTrace(trace, Data::drop, output_);
    }
    return areRight && (!result.target || result.smallest) ? exit_status::kFine : exit_status::kFinding;
  }

  int splitBetweenTwo() {
    if (scopeOf_) throw badInput("two traces run whole").advising("gpurr trim, to cut out a part of either");
    if (!output_.empty())
      throw badInput("-o is for one trace").advising("gpurr replay A@P B@Q -o FILE with the best split");
    request_.layouts = layouts_.value_or(parseLayouts("packed"));
    const Trace first = api::openTrace(paths_.front(), terminalContext());
    const Trace second = api::openTrace(paths_.back(), terminalContext());
    const SplitSearch search =
        searchSplits(first, second, backends_.deviceFor(first), request_,
                     [&](std::span<const Tenant> tenants) { return backends_.replaySideBySide(tenants); });
    const bool areRight = vet(search.runs);
    (json_ ? reports::writeSplitsAsJson : reports::writeSplits)(standardOutput(), first, second, search);
    return areRight && search.best ? exit_status::kFine : exit_status::kFinding;
  }

  std::vector<std::string> paths_;
  std::string output_;
  SweepRequest request_;
  std::optional<std::vector<std::string>> layouts_;
  std::function<Scope(const Trace&)> scopeOf_;
  Backends backends_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> sweepCommand() { return std::make_unique<SweepCommand>(); }

}  // namespace gpurr::cli
