#include "api/sweep.h"

#include "api/choices.h"
#include "api/files.h"
#include "api/members.h"
#include "cli/commands/interrupt_catcher.h"
#include "cli/options/backends.h"
#include "cli/output/terminal.h"
#include "reports/file_sink.h"
#include "reports/page.h"
#include "reports/splits.h"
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

// By its position, its range's name, or its operand.
size_t memberCalled(const std::string& name, const std::vector<std::string>& members) {
  if (const auto position = parseUnsigned(name); position && *position < members.size()) return *position;
  const auto isMeant = [&](const std::string& member) {
    return member == name || api::MemberName(member).range == name;
  };
  if (name.empty() || std::ranges::count_if(members, isMeant) != 1)
    throw badInput("--target: '{}' does not name one member", name)
        .advising("its position from 0, or its range's name");
  return std::ranges::find_if(members, isMeant) - members.begin();
}

// Until there is a result to keep, Ctrl-C ends the process at once.
api::Context interruptibleContext() {
  api::Context context = terminalContext();
  context.onProgress = [isCatching = false](size_t done, size_t planned) mutable {
    if (done > 0 && !std::exchange(isCatching, true)) catchInterrupt();
    showProgress(done, planned);
  };
  return context;
}

class SweepCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{
        .name = "sweep",
        .summary = "Time a trace in partitions of many sizes, or find the best split of the GPU between two",
        .example =
            "gpurr sweep step.gpurr --range decode --target 1.1x\n"
            "  gpurr sweep serve.gpurr#decode serve.gpurr#prefill --target decode=p99:5ms --target prefill=2x",
        .options =
            {repeatable(
                 {"--target", "[MEMBER=][p99:]1.1x|5ms",
                  "Find what meets this target; MEMBER is a position from 0 or a range's name (default: the first)",
                  [this](const std::string& text) { targets_.push_back(text); }}),
             {"--sizes", "N,N,...",
              "Try these numbers of SMs (default: about 16 sizes, and finer ones near the target)",
              [this](const std::string& text) { request_.options.sizes = api::parseSizes(text); }},
             {"--layout", "packed|spread|both", "Try these layouts (default: both for one trace, packed for two)",
              [this](const std::string& text) { layouts_ = api::parseLayouts(text); }},
             {"--confirm", "N", "Search for a split in the simulator, and measure at most this many on the GPU",
              [this](const std::string& text) { confirmed_ = std::min<uint64_t>(parseNumber(text), UINT32_MAX); }},
             {"--range", "GLOB", "Time one occurrence of this NVTX range",
              [this](const std::string& text) { narrow(api::SweepRequest::NvtxRange{text}); }},
             {"--graph", "ID", "Time one launch of this CUDA graph",
              [this](const std::string& text) { narrow(api::SweepRequest::Graph{parseNumber(text)}); }},
             {"--launches", "A-B", "Time these launches",
              [this](const std::string& text) { narrow(parseLaunchSpan(text)); }},
             {"--top", "N", "Give this many of the longest kernels a curve of their own (default: 5)",
              [this](const std::string& text) { request_.options.topKernels = parseNumber(text); }},
             {"-o,--output", "FILE", "Write a trace with all the runs, for gpurr report", into(request_.output)},
             {"--html", "FILE", "Write a page that plots the times, with the targets and the chosen point",
              into(page_)}},
        .flags = {{"--placement", "Keep the SM and start of every block in the output", request_.keepsPlacement},
                  widenFlag(request_.widens),
                  strictReplayFlag(isStrict_),
                  jsonFlag(json_)},
        .operands = {{"TRACE", "One trace, or two to run side by side; TRACE#NAME takes an NVTX range", paths_}}};
    std::ranges::move(backendOptions(request_.backend), std::back_inserter(syntax.options));
    return syntax;
  }

  int run() override {
    giveWayTo(request_.output);
    if (paths_.size() > 2) throw badInput("a sweep takes one trace or two, not {}", paths_.size());
    assignTargets();
    requirePageIsWritable();
    request_.options.isInterrupted = wasInterrupted;
    showProgress(0, 0);
    const api::Outcome outcome = paths_.size() == 1 ? sweepOne() : splitBetweenTwo();
    endIfInterrupted();
    return statusOf(outcome, isStrict_);
  }

 private:
  void assignTargets() {
    std::map<size_t, std::string> given;
    for (const std::string& text : targets_) {
      const size_t equals = text.rfind('=');
      const bool isNamed = equals != std::string::npos;
      const size_t member = isNamed ? memberCalled(std::string(trimmed(text.substr(0, equals))), paths_) : 0;
      try {
        (member == 0 ? request_.options.target : request_.options.targetOfSecond) =
            parseTarget(isNamed ? text.substr(equals + 1) : text);
      } catch (const Error& error) {
        throw error.within("--target");
      }
      if (const std::string former = std::exchange(given[member], text); !former.empty() && former != text)
        note(format("--target takes one value for each member, so '{}' replaces '{}'", text, former));
    }
  }

  void requirePageIsWritable() const {
    if (page_.empty()) return;
    std::vector<std::string> inputs = {request_.backend.deviceFile};
    for (const std::string& member : paths_) inputs.push_back(api::MemberName(member).path);
    api::requireWritable({page_, request_.output}, inputs);
    reports::FileSink::requireNoTraceAt(page_);
    giveWayTo(page_);
  }

  template <class Result>
  void writePage(const Result& result) const {
    if (page_.empty()) return;
    reports::FileSink file(page_, asFlag);
    reports::writePage(file, result);
    file.commit();
  }

  static void noteIf(bool wasCutShort) {
    if (wasCutShort) note("the sweep was interrupted, so these are only the results so far");
  }

  bool isNarrowed() const { return !std::holds_alternative<std::monostate>(request_.timed); }

  void narrow(api::SweepRequest::Timed timed) {
    if (isNarrowed()) throw badInput("only one of --range, --graph and --launches can be given");
    request_.timed = std::move(timed);
  }

  api::Outcome sweepOne() {
    if (confirmed_) throw badInput("--confirm is for a split between two traces or ranges");
    request_.trace = paths_.front();
    if (layouts_) request_.options.layouts = *layouts_;
    const api::Swept swept = api::sweep(request_, interruptibleContext());
    for (const Run& run : swept.sweep.runs) tellIfWrong(run.info);
    noteIf(swept.sweep.wasInterrupted);
    (json_ ? reports::writeSweepAsJson : reports::writeSweep)(standardOutput(), swept.trace, swept.scope, swept.sweep);
    writePage(swept);
    return swept.outcome;
  }

  api::Outcome splitBetweenTwo() {
    if (isNarrowed()) {
      throw badInput("--range, --graph and --launches cannot be used with two traces")
          .advising("TRACE#NAME for an NVTX range, or gpurr trim");
    }
    if (!request_.output.empty() || request_.keepsPlacement) {
      throw badInput("-o and --placement cannot be used with two traces")
          .advising("--html FILE, or gpurr replay A@P B@rest -o FILE with the best split");
    }
    api::SplitRequest request{.traces = {paths_.front(), paths_.back()},
                              .backend = request_.backend,
                              .widens = request_.widens,
                              .confirmed = confirmed_};
    request_.options.layouts = layouts_.value_or(request.options.layouts);
    request.options = request_.options;
    const api::FoundSplit found = api::findSplit(request, interruptibleContext());
    std::ranges::for_each(found.search.runs, tellIfWrong);
    noteIf(found.search.wasInterrupted);
    (json_ ? reports::writeSplitsAsJson : reports::writeSplits)(standardOutput(), found);
    writePage(found);
    return found.outcome;
  }

  api::SweepRequest request_;
  std::vector<std::string> paths_;
  std::vector<std::string> targets_;
  std::string page_;
  std::optional<std::vector<std::string>> layouts_;
  std::optional<uint32_t> confirmed_;
  bool isStrict_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> sweepCommand() { return std::make_unique<SweepCommand>(); }

}  // namespace gpurr::cli
