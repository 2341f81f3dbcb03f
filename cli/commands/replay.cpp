#include "reports/replay.h"

#include <filesystem>
#include <set>

#include "analysis/compare/traces.h"
#include "api/files.h"
#include "cli/commands/substitute.h"
#include "cli/commands/waves.h"
#include "cli/options/backends.h"
#include "cli/output/terminal.h"
#include "support/text.h"
#include "support/units.h"
#include "traces/format/output_file.h"

namespace gpurr::cli {
namespace {

using Level = PartitionRules::Rule::Level;

int64_t parseLaunchIndex(const std::string& text) {
  if (text == "last") return -1;
  const auto index = parseUnsigned(text);
  if (!index || *index > INT64_MAX) throw badInput("'{}' is neither a launch's index nor 'last'", text);
  return static_cast<int64_t>(*index);
}

bool parsePace(const std::string& text) {
  if (text != "none" && text != "recorded") throw badInput("'{}' is not a pace", text).advising("none or recorded");
  return text == "recorded";
}

// TRACE or TRACE@P. A file's name may hold an @ too.
struct Operand {
  explicit Operand(const std::string& text) : path(text) {
    const size_t at = text.rfind('@');
    std::error_code ignored;
    if (at == std::string::npos || std::filesystem::exists(text, ignored)) return;
    if (!std::filesystem::exists(text.substr(0, at), ignored)) return;
    path = text.substr(0, at);
    partition = PartitionSpec(text.substr(at + 1)).spelling();
  }

  std::string path;
  std::optional<std::string> partition;
};

class ReplayCommand : public Command {
 public:
  Syntax syntax() override {
    const auto rule = [this](Level level) {
      return [this, level](const std::string& text) { request_.partitions.add(level, text); };
    };
    Syntax syntax{
        .name = "replay",
        .summary = "Replay a trace's GPU work without its program, and time it; several run side by side",
        .example =
            "gpurr replay step.gpurr --partition 50% -o half.gpurr\n"
            "  gpurr replay prefill.gpurr@gpc:0-3 decode.gpurr@gpc:4-7",
        .options = {{"--partition", "P",
                     "all, 48, 50%, 48/spread, sm:0-31, tpc:0-15, gpc:1,2 or mask:0xff00; a run for each",
                     [this](const std::string& text) { partitions_.push_back(PartitionSpec(text).spelling()); }},
                    {"--stream-partition", "ID=P", "For one stream; beats --partition", rule(Level::stream)},
                    {"--kernel-partition", "GLOB=P", "For kernels by name; beats --stream-partition",
                     rule(Level::kernel)},
                    {"--launch-partition", "INDEX=P", "For one launch; beats --kernel-partition", rule(Level::launch)},
                    {"--launches", "A-B", "Time only these; the others run untimed, as recorded",
                     [this](const std::string& text) { request_.timedLaunches = parseLaunchSpan(text); }},
                    {"--skip-launch", "INDEX", "Leave out this launch, or the 'last'",
                     [this](const std::string& text) { request_.skippedLaunches.push_back(parseLaunchIndex(text)); }},
                    {"--pace", "none|recorded", "Issue work at once (default), or with the host's recorded gaps",
                     [this](const std::string& text) { request_.isPaced = parsePace(text); }},
                    {"--priority", "N=high|low", "Of the trace at this position, from 0, among several",
                     [this](const std::string& text) { addPriority(text); }},
                    {"--deadline", "TIME", "Count the repetitions that take longer, and exit with 1 if any does",
                     [this](const std::string& text) { deadline_ = parseDuration(text); }},
                    {"-o,--output", "FILE", "Write a trace with the new runs, without code or memory", into(output_)}},
        .flags = {{"--placement", "Keep the SM and start of every block", backends_.withPlacement},
                  {"--no-qmd", "Leave the driver's callback to Nsight Compute or compute-sanitizer", noQmd_},
                  {"--no-search", "Where results vary from run to run, do not look for the launch that makes them",
                   noSearch_},
                  {"--all", "List every kernel and range, not only the longest", all_},
                  jsonFlag(json_)},
        .operands = {{"TRACE", "The traces to replay; TRACE@P gives one its partition", operands_}},
    };
    std::ranges::move(backends_.options(), std::back_inserter(syntax.options));
    substitute_.addTo(syntax);
    return syntax;
  }

  int run() override {
    backends_.hardware.searchesForNondeterminism = !noSearch_;
    backends_.hardware.withQmds = !noQmd_;
    const std::vector<Operand> operands(operands_.begin(), operands_.end());
    if (!priorities_.empty() && (operands.size() == 1 || priorities_.rbegin()->first >= operands.size())) {
      throw badInput("--priority ranks several traces, numbered from 0, and there {} {}",
                     operands.size() == 1 ? "is" : "are", operands.size());
    }
    if (!output_.empty()) backends_.requireWritable(output_);
    std::vector<Trace> traces;
    for (const Operand& operand : operands) {
      if (!output_.empty()) OutputFile::requireWritable(output_, operand.path);
      traces.push_back(api::openTrace(operand.path, terminalContext()));
    }
    if (substitute_.isWanted()) return replaySubstituted(traces, operands);
    return traces.size() == 1 ? replayAlone(traces.front(), operands.front()) : replaySideBySide(traces, operands);
  }

 private:
  void addPriority(const std::string& text) {
    constexpr int32_t kBeyondEveryStream = -100;
    const std::vector<std::string_view> parts = split(text, '=');
    const auto position = parseUnsigned(parts.front());
    if (parts.size() != 2 || !position || (parts.back() != "high" && parts.back() != "low")) {
      throw badInput("'{}' is not a priority", text).advising("0=high for the first trace");
    }
    priorities_[*position] = parts.back() == "high" ? kBeyondEveryStream : 0;
  }

  PlanRequest requestUnder(const std::optional<std::string>& partition) const {
    PlanRequest request = request_;
    if (partition) request.partitions.add(Level::everything, *partition);
    return request;
  }

  int replayAlone(Trace& trace, const Operand& operand) {
    std::vector<PlanRequest> requests;
    for (const std::string& partition : partitions_) requests.push_back(requestUnder(partition));
    if (operand.partition || requests.empty()) requests.push_back(requestUnder(operand.partition));
    if (isDryRunWithoutTimes(trace) && backends_.chosen != RunOrigin::hardware) {
      if (!output_.empty() || deadline_)
        throw badInput("{} has no times to keep or to hold to a deadline", trace.name)
            .advising("record --virtual with --times-from TRACE");
      printWaves(trace, backends_.deviceFor(trace), requests, backends_.withPlacement, {{}, json_, all_});
      return exit_status::kFine;
    }

    std::ranges::move(backends_.replay(trace, requests), std::back_inserter(trace.runs));
    const auto runs = std::span(trace.runs).last(requests.size());
    const int status = conclude(trace, runs);
    json_ ? reports::writeRunsAsJson(standardOutput(), trace, runs, deadline_)
          : reports::writeRuns(standardOutput(), trace, runs, deadline_, all_);
    return std::ranges::any_of(runs, [&](const Run& run) { return isLate(run); }) ? exit_status::kFinding : status;
  }

  int replaySideBySide(const std::vector<Trace>& traces, const std::vector<Operand>& operands) {
    if (partitions_.size() > 1)
      throw badInput("traces side by side get one partition each").advising("a.gpurr@P b.gpurr@Q");
    const auto usual = partitions_.empty() ? std::nullopt : std::optional(partitions_.front());
    std::vector<Tenant> tenants;
    for (size_t index = 0; index < traces.size(); ++index) {
      tenants.push_back({&traces[index], requestUnder(operands[index].partition ? operands[index].partition : usual)});
      tenants.back().request.priority = priorities_[index];
    }

    const std::vector<TenantRuns> runs = backends_.replaySideBySide(tenants);
    const Trace merged = mergeTenants(tenants, runs);
    const int status = conclude(merged, merged.runs);
    (json_ ? reports::writeSideBySideAsJson : reports::writeSideBySide)(standardOutput(), merged, tenants, runs,
                                                                        deadline_);
    return std::ranges::any_of(runs, [&](const TenantRuns& one) { return isLate(one.together); })
               ? exit_status::kFinding
               : status;
  }

  int replaySubstituted(std::vector<Trace>& traces, const std::vector<Operand>& operands) {
    if (operands.front().partition) partitions_.push_back(operands.front().partition.value_or(""));
    if (traces.size() > 1 || partitions_.size() > 1 || deadline_)
      throw badInput("--substitute takes one trace, one partition and no --deadline");
    const PlanRequest request = requestUnder(partitions_.empty() ? std::nullopt : std::optional(partitions_.front()));
    return substitute_.run(traces.front(), request, backends_, {output_, json_, all_});
  }

  bool isLate(const Run& run) const { return missesOf(run, deadline_) > 0; }

  // Tells the notes, writes the output, and returns the exit status.
  int conclude(const Trace& trace, std::span<const Run> runs) const {
    std::set<std::string> told;
    for (const Run& run : runs) tellNotes(run.info, told);
    if (!output_.empty()) api::writeTrace(trace, Data::drop, output_);
    const auto differs = [](const Run& run) { return run.info.computedOtherResults(); };
    return std::ranges::any_of(runs, differs) ? exit_status::kFinding : exit_status::kFine;
  }

  std::vector<std::string> operands_;
  std::vector<std::string> partitions_;
  std::map<size_t, int32_t> priorities_;
  std::string output_;
  Deadline deadline_;
  PlanRequest request_;
  Backends backends_;
  Substitute substitute_;
  bool noQmd_ = false;
  bool noSearch_ = false;
  bool all_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> replayCommand() { return std::make_unique<ReplayCommand>(); }

}  // namespace gpurr::cli
