#include "analysis/diverge/divergence.h"

#include <numeric>

#include "analysis/compare/alignment.h"
#include "analysis/compare/common_subsequence.h"
#include "analysis/diverge/argument_changes.h"
#include "analysis/diverge/counterparts.h"
#include "gpu/kernel_name.h"
#include "support/diagnostics.h"
#include "support/text.h"

namespace gpurr::inline analysis {
namespace {

using Cause = Divergence::Cause;
using Agreement = Counterparts::Agreement;
using Pair = std::pair<OperationId, OperationId>;

constexpr int kRunsToShowVariation = 6;

Divergence::Site siteOf(const Trace& trace, OperationId launch) {
  return {LaunchNumbers(trace).indexOf(launch), trace[trace[launch].as<Launch>()->function].name};
}

// Both replays can only go forwards, so launches that changed places stay unpaired.
std::vector<Pair> launchesInOrder(const Trace& before, const Trace& after) {
  std::vector<Pair> pairs;
  for (const Alignment::Group& group : align(runOf(before), runOf(after)).groups) {
    std::ranges::copy_if(group.pairs, std::back_inserter(pairs),
                         [&](Pair pair) { return before[pair.first].isLaunch(); });
  }
  std::ranges::sort(pairs);
  std::vector<uint32_t> byBefore(pairs.size());
  std::iota(byBefore.begin(), byBefore.end(), 0);
  std::vector<uint32_t> byAfter = byBefore;
  std::ranges::sort(byAfter, {}, [&](uint32_t index) { return pairs[index].second; });
  std::vector<Pair> ordered;
  for (const auto& [index, unused] : commonSubsequence(byBefore, byAfter)) ordered.push_back(pairs[index]);
  return ordered;
}

bool varies(PausedReplay& replay) {
  const PieceChecksums first = replay.outputChecksums();
  for (int run = 1; run < kRunsToShowVariation; ++run) {
    if (replay.outputChecksums() != first) return true;
  }
  return false;
}

class Search {
 public:
  Search(PausedReplay& before, PausedReplay& after, std::span<const Tolerance> tolerances)
      : before_(before), after_(after), tolerances_(tolerances), result_{{before.trace().name, after.trace().name}} {}

  Divergence run() && {
    Pair next{};
    for (const Pair& pair : launchesInOrder(before_.trace(), after_.trace())) {
      const Unpaired passed = unpairedBetween(next, pair);
      before_.advanceTo(pair.first);
      after_.advanceTo(pair.second);
      if (!launchesAgree()) result_.first = explain();
      if (result_.first && result_.first->cause == Cause::inputs && passed.count() > 0) {
        result_.first = blame(passed, format("; {} then gets other inputs", describeWork(after_.trace(), pair.second)));
        return conclude();
      }
      leave(passed);
      if (result_.first) return conclude();
      next = {OperationId{number(pair.first) + 1}, OperationId{number(pair.second) + 1}};
    }
    const Unpaired rest = unpairedBetween(
        next, {OperationId{before_.trace().operations.size()}, OperationId{after_.trace().operations.size()}});
    if (rest.count() > 0) {
      result_.first = blame(rest, "");
      return conclude();
    }
    for (PausedReplay* replay : {&before_, &after_}) {
      if (const uint64_t unlike = replay->finish(); unlike > 0)
        result_.doubts.push_back(diagnostics::replayUnlikeRecording(replay->trace().name, unlike));
    }
    return conclude();
  }

 private:
  struct Unpaired {
    std::vector<OperationId> before;
    std::vector<OperationId> after;
    size_t count() const { return before.size() + after.size(); }
  };
  // Launches that could not be compared.
  struct Omitted {
    uint64_t count = 0;
    std::string first;
    std::string trace;

    void add(const Trace& of, OperationId launch) {
      if (count++ > 0) return;
      first = describeWork(of, launch);
      trace = of.name;
    }
  };

  Unpaired unpairedBetween(Pair from, Pair end) const {
    const auto launchesOf = [](const Trace& trace, OperationId first, OperationId last) {
      std::vector<OperationId> launches;
      for (uint64_t id = number(first); id < number(last); ++id) {
        if (trace.operations[id].isLaunch() && !trace.operations[id].isUntimed) launches.push_back(OperationId{id});
      }
      return launches;
    };
    return {launchesOf(before_.trace(), from.first, end.first), launchesOf(after_.trace(), from.second, end.second)};
  }

  void leave(const Unpaired& launches) {
    for (const OperationId id : launches.after) unpaired_.add(after_.trace(), id);
    for (const OperationId id : launches.before) unpaired_.add(before_.trace(), id);
  }

  Divergence::First blame(const Unpaired& launches, const std::string& effect) const {
    Divergence::First first{.cause = Cause::code};
    if (!launches.before.empty()) first.before = siteOf(before_.trace(), launches.before.front());
    if (!launches.after.empty()) first.after = siteOf(after_.trace(), launches.after.front());
    first.detail = format("from here, {} of the first trace and {} of the second have no counterpart{}",
                          counted(launches.before.size(), "launch", "launches"), launches.after.size(), effect);
    return first;
  }

  bool launchesAgree() {
    ofBefore_ = before_.outputs();
    const PieceBytes ofAfter = after_.outputs();
    Counterparts counterparts(before_, after_);
    Agreement agreement = counterparts.compare(ofBefore_, ofAfter, tolerances_);
    if (agreement != Agreement::same) {
      counterparts.followPointers();
      agreement = counterparts.compare(ofBefore_, ofAfter, tolerances_);
    }
    if (agreement == Agreement::unknown) unmapped_.add(after_.trace(), after_.position());
    if (agreement == Agreement::same) ++result_.agreeing;
    return agreement != Agreement::different;
  }

  // Arguments often differ in their padding, and memory in what is stale. Only running the launch shows what matters.
  bool agreesOnTheSameInputs() {
    Counterparts counterparts(before_, after_);
    const auto agreesNow = [&] {
      counterparts.giveSecondTheInputsOfFirst();
      return counterparts.compare(ofBefore_, after_.outputs(), tolerances_) == Agreement::same;
    };
    try {
      if (agreesNow()) return true;
      counterparts.followPointers();
      return agreesNow();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::finding) throw;
      return false;  // it faults on them
    }
  }

  Divergence::First explain() {
    const auto because = [&](Cause cause, std::string detail) {
      return Divergence::First{siteOf(before_.trace(), before_.position()), siteOf(after_.trace(), after_.position()),
                               cause, std::move(detail)};
    };
    const Function& one = before_.trace()[before_.launch().function];
    const Function& other = after_.trace()[after_.launch().function];
    if (demangledName(one.name) != demangledName(other.name))
      return because(Cause::code, format("it runs in place of {}", shortName(one.name)));
    if (one.parameters != other.parameters) return because(Cause::code, "its parameters are laid out differently");

    if (one.waitsForPeers()) return because(Cause::inputs, "it gets other data from other GPUs");

    const ArgumentChanges changes = changesBetween(before_, after_);
    const bool isOtherCode = before_.trace()[one.module.value()].image != after_.trace()[other.module.value()].image;
    const bool doesVary = varies(before_) || varies(after_);
    if (!doesVary && agreesOnTheSameInputs())
      return because(Cause::inputs, "on the first trace's memory, the second one's launch gives the same outputs");
    const std::string also = doesVary ? "; its results also vary from run to run" : "";
    if (!changes.certain.empty())
      return because(Cause::arguments, changes.certain + (isOtherCode ? "; its module differs too" : "") + also);
    if (isOtherCode) return because(Cause::code, "the kernel has the same name, but its module differs" + also);
    if (doesVary) return because(Cause::result, "its results vary from run to run, which may hide another cause");
    if (!changes.inStructs.empty()) return because(Cause::arguments, changes.inStructs);
    return because(Cause::result, "each launch repeats its own outputs, which may depend on its SMs or its addresses");
  }

  Divergence conclude() {
    if (unpaired_.count > 0)
      result_.doubts.push_back(diagnostics::launchesUnpaired(unpaired_.count, unpaired_.first, unpaired_.trace));
    if (unmapped_.count > 0)
      result_.doubts.push_back(diagnostics::outputsUnpaired(unmapped_.count, unmapped_.first, unmapped_.trace));
    return std::move(result_);
  }

  PausedReplay& before_;
  PausedReplay& after_;
  std::span<const Tolerance> tolerances_;
  Divergence result_;
  PieceBytes ofBefore_;  // the outputs of its present launch
  Omitted unpaired_;
  Omitted unmapped_;
};

}  // namespace

std::string_view nameOf(Cause cause) {
  return std::to_array<std::string_view>({"code", "arguments", "inputs", "result"}).at(number(cause));
}

Divergence findDivergence(PausedReplay& before, PausedReplay& after, std::span<const Tolerance> tolerances) {
  return Search(before, after, tolerances).run();
}

}  // namespace gpurr::inline analysis
