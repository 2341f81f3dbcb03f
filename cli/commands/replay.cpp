#include "api/replay.h"

#include "api/choices.h"
#include "api/group.h"
#include "api/members.h"
#include "api/substitute.h"
#include "cli/options/backends.h"
#include "cli/options/gate.h"
#include "cli/output/terminal.h"
#include "gpu/rest.h"
#include "reports/group.h"
#include "reports/replay.h"
#include "reports/substitute.h"
#include "reports/verification.h"
#include "support/text.h"
#include "support/typed_text.h"
#include "support/units.h"

namespace gpurr::cli {
namespace {

using Level = WorkSelector::Level;

int64_t parseLaunchIndex(const std::string& text) {
  if (asKeyword(text) == "last") return -1;
  const auto index = parseUnsigned(text);
  if (!index || *index > INT64_MAX) throw badInput("'{}' is neither a launch's index nor 'last'", text);
  return static_cast<int64_t>(*index);
}

std::pair<size_t, Priority> parsePriority(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, '=');
  const auto position = parseUnsigned(parts.front());
  if (parts.size() != 2 || !position || (parts.back() != "high" && parts.back() != "low"))
    throw badInput("'{}' is not a priority", text).advising("0=high for the first trace");
  return {*position, parts.back() == "high" ? Priority::high : Priority::low};
}

// TRACE or TRACE#NAME, and then perhaps @P. A file's name may hold an @ too.
api::ReplayRequest::Entry parseOperand(const std::string& text) {
  const size_t at = text.rfind('@');
  const bool isInPath = at < api::MemberName(text).path.size() && api::MemberName(text).exists();
  if (at == std::string::npos || isInPath || !api::MemberName(text.substr(0, at)).exists()) return {text};
  const std::optional<PartitionSpec> partition = parseUnlessRest(text.substr(at + 1));
  return {.path = text.substr(0, at), .partition = partition, .takesRest = !partition};
}

class ReplayCommand : public Command {
 public:
  Syntax syntax() override {
    const auto rule = [this](Level level) {
      return [this, level](const std::string& text) { request_.rules.add(level, text); };
    };
    Syntax syntax{
        .name = "replay",
        .summary = "Replay a trace's GPU work without its program, and time it; several run side by side",
        .example =
            "gpurr replay step.gpurr --partition 50% -o half.gpurr\n"
            "  gpurr replay prefill.gpurr@gpc:0-3 decode.gpurr@gpc:4-7\n"
            "  gpurr replay serve.gpurr#decode@48 serve.gpurr#prefill@rest\n"
            "  gpurr replay step.rank*.gpurr --rank-partition 3=50%",
        .options =
            {repeatable(
                 {"--partition", "P",
                  "Make a run in this partition: all, 48, 50%, 48/spread, sm:0-31, tpc:0-15, gpc:1,2 or mask:0xff00",
                  [this](const std::string& text) { request_.partitions.emplace_back(text); }}),
             repeatable({"--stream-partition", "ID=P", "Give one stream a partition; overrides --partition",
                         rule(Level::stream)}),
             repeatable({"--kernel-partition", "GLOB=P",
                         "Give kernels a partition by name; overrides --stream-partition", rule(Level::kernel)}),
             repeatable({"--launch-partition", "INDEX=P", "Give one launch a partition; overrides --kernel-partition",
                         rule(Level::launch)}),
             repeatable({"--rank-partition", "RANK=P", "In a group, give one rank a partition; overrides --partition",
                         [this](const std::string& text) { addRankPartition(text); }}),
             {"--stand-in-scale", "X", "Multiply the time of every launch that talks to other GPUs, as by 0.5",
              [this](const std::string& text) { request_.standInScale = api::parseScale(text); }},
             {"--launches", "A-B", "Time only these launches; the others run untimed, as recorded",
              [this](const std::string& text) { request_.launches.timed = parseLaunchSpan(text); }},
             repeatable(
                 {"--skip-launch", "INDEX", "Leave out this launch, or the 'last'",
                  [this](const std::string& text) { request_.launches.skipped.push_back(parseLaunchIndex(text)); }}),
             {"--pace", "none|recorded", "Issue work at once (default), or with the host's recorded gaps",
              [this](const std::string& text) { request_.pace = api::parsePace(text); }},
             repeatable({"--priority", "N=high|low", "Set the priority of the Nth trace, counting from 0",
                         [this](const std::string& text) { priorities_.push_back(parsePriority(text)); }}),
             {"--deadline", "TIME", "Count the repetitions that take longer, and exit with 1 if any does",
              [this](const std::string& text) { request_.deadline = parseDuration(text); }},
             {"-o,--output", "FILE", "Write a trace with the new runs, without code or memory", into(request_.output)}},
        .flags = {{"--placement", "Keep the SM and start of every block", request_.keepsPlacement},
                  widenFlag(request_.widens),
                  {"--no-qmd", "Leave the driver's launch callback free for Nsight Compute or compute-sanitizer",
                   noQmd_},
                  {"--no-search", "If results vary or the GPU faults, do not look for the launch that causes it",
                   noSearch_},
                  {"--all", "List every kernel and range, not only the longest", gate_.listsAll},
                  strictReplayFlag(isStrict_),
                  jsonFlag(json_)},
        .operands = {{"TRACE",
                      "The traces to replay; TRACE#NAME takes an NVTX range, and @P or @rest gives one its partition",
                      operands_}},
    };
    std::ranges::move(backendOptions(request_.backend), std::back_inserter(syntax.options));
    addSubstituteOptions(syntax);
    return syntax;
  }

  int run() override {
    giveWayTo(request_.output);
    request_.backend.hardware.searchesForNondeterminism = !noSearch_;
    request_.backend.hardware.withQmds = !noQmd_;
    std::ranges::transform(operands_, std::back_inserter(request_.traces), parseOperand);
    for (const auto& [position, priority] : priorities_) {
      const size_t count = operands_.size();
      if (count == 1 || position >= count)
        throw badInput("--priority ranks several traces, numbered from 0, and there {} {}", count == 1 ? "is" : "are",
                       count);
      request_.traces[position].priority = priority;
    }
    std::vector<std::string> paths(operands_.size());
    std::ranges::transform(request_.traces, paths.begin(), &api::ReplayRequest::Entry::path);
    const bool isGroup = builds_.empty() && api::nameGroup(paths);
    if (!isGroup && !byRank_.empty()) throw badInput("--rank-partition is for the traces of a job's ranks");
    if (!builds_.empty()) return builds_.size() == 1 ? runSubstituted() : runRanked();
    if (substitute_.allowsDrift) throw badInput("--allow-drift is for --substitute");
    if (!substituteOption_.empty()) throw badInput("{} is for --substitute", substituteOption_);

    if (isGroup) return runGroup();
    const api::Replayed replayed = replay();
    if (json_) {
      writeJson(replayed);
    } else {
      writeText(replayed);
    }
    return statusOf(replayed.outcome, isStrict_);
  }

 private:
  api::Replayed replay() const {
    try {
      return api::replay(request_, terminalContext());
    } catch (const KernelFault& faulted) {
      if (json_) reports::writeFaultAsJson(standardOutput(), faulted.fault());
      finishOutput();
      throw;
    }
  }

  void addRankPartition(const std::string& text) {
    const size_t equals = text.find('=');
    const std::optional<uint64_t> rank = parseUnsigned(text.substr(0, equals));
    if (equals == text.npos || !rank || *rank > UINT32_MAX)
      throw badInput("'{}' is not a rank and its partition", text).advising("3=50%");
    if (!byRank_.emplace(*rank, PartitionSpec(text.substr(equals + 1))).second)
      throw badInput("rank {} is given two partitions", *rank);
  }

  int runGroup() const {
    const api::ReplayedGroup replayed = api::replayGroup(request_, byRank_, terminalContext());
    if (json_) {
      reports::writeJson(standardOutput(), replayed);
    } else {
      reports::writeText(standardOutput(), replayed);
    }
    return statusOf(replayed.outcome, isStrict_);
  }

  void addSubstituteOptions(Syntax& syntax) {
    syntax.options.push_back(repeatable(
        {"--substitute", "FILE",
         "Time and check the kernels of this library, cubin, PTX or .cu file against the recorded ones; several are "
         "ranked. FILE@grid=G,block=B,shared=SIZE launches it in its own shape",
         [this](const std::string& text) { builds_.push_back(text); }}));
    syntax.flags.push_back({"--allow-drift",
                            "With --substitute. Let later launches enlarge errors that are within the tolerance",
                            substitute_.allowsDrift});
    std::vector<Syntax::Option> dependent = gate_.criteriaOptions("100ns");
    dependent.insert(
        dependent.begin(),
        repeatable({"--tolerance", "TYPE:X",
                    "Accept results that are off by this much, as in f32:1e-5; give it once for each type",
                    [this](const std::string& text) { substitute_.tolerances.push_back(Tolerance::parse(text)); }}));
    std::ranges::move(gate_.outputOptions(), std::back_inserter(dependent));
    for (const Syntax::Option& option : dependent) {
      syntax.options.push_back({option.name, option.valueName, "With --substitute. " + option.help,
                                [this, option](const std::string& text) {
                                  substituteOption_ = option.name;
                                  if (option.name != "--tolerance") comparisonOption_ = option.name;
                                  option.take(text);
                                },
                                option.isRequired, option.isRepeatable});
    }
  }

  int runSubstituted() {
    if (json_) gate_.chooseJson();
    substitute_.build = builds_.front();
    gate_.requireWritable(
        {api::MemberName(request_.traces.front().path).path, Candidate::parse(substitute_.build).file},
        request_.output);
    substitute_.criteria = gate_.criteria;
    const api::Substituted result = api::replaySubstituted(request_, substitute_, terminalContext());
    if (result.outputs) note("outputs: " + reports::describe(*result.outputs));
    if (result.results) note("results: " + reports::describe(*result.results));
    const int status =
        gate_.conclude(result.comparison, [&](JsonWriter& json) { reports::writeOutputs(json, result.outputs); });
    return status != exit_status::kFine ? status : statusOf(result.outcome, isStrict_);
  }

  int runRanked() const {
    if (!comparisonOption_.empty()) throw badInput("{} is for one --substitute, not for several", comparisonOption_);
    const api::Ranking ranking = api::rankSubstitutes(request_, {builds_, substitute_.tolerances}, terminalContext());
    if (json_) {
      reports::writeJson(standardOutput(), ranking);
    } else {
      reports::writeText(standardOutput(), ranking);
    }
    // A ranking that leaves out a candidate which may be the best is no answer.
    return statusOf(ranking.outcome, /*isStrict=*/true);
  }

  void writeText(const api::Replayed& replayed) const {
    Sink& out = standardOutput();
    if (!replayed.members.empty())
      return reports::writeSideBySide(out, replayed.trace, replayed.members, replayed.byMember, request_.deadline);
    if (replayed.wave) return reports::writeWaves(out, replayed.trace, replayed.runs(), *replayed.wave, gate_.listsAll);
    reports::writeRuns(out, replayed.trace, replayed.runs(), request_.deadline, gate_.listsAll);
  }

  void writeJson(const api::Replayed& replayed) const {
    Sink& out = standardOutput();
    if (!replayed.members.empty())
      return reports::writeSideBySideAsJson(out, replayed.trace, replayed.members, replayed.byMember,
                                            request_.deadline);
    if (replayed.wave) return reports::writeWavesAsJson(out, replayed.trace, replayed.runs(), *replayed.wave);
    reports::writeRunsAsJson(out, replayed.trace, replayed.runs(), request_.deadline);
  }

  api::ReplayRequest request_;
  api::SubstituteRequest substitute_;
  std::vector<std::string> operands_;
  std::vector<std::string> builds_;
  std::map<uint32_t, PartitionSpec> byRank_;
  std::vector<std::pair<size_t, Priority>> priorities_;
  std::string substituteOption_;  // one that was given, of those that need --substitute
  std::string comparisonOption_;  // likewise, of those that need exactly one
  Gate gate_;
  bool noQmd_ = false;
  bool noSearch_ = false;
  bool isStrict_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> replayCommand() { return std::make_unique<ReplayCommand>(); }

}  // namespace gpurr::cli
