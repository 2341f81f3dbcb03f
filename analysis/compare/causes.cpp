#include "analysis/compare/causes.h"

#include "analysis/compare/cause_wording.h"
#include "analysis/compare/sources.h"
#include "analysis/compare/tally.h"
#include "analysis/summary/ranges.h"
#include "support/format.h"
#include "support/text.h"
#include "traces/model/exit_status.h"

namespace gpurr::inline analysis {
namespace {

using Cause = Comparison::Cause;
using Kind = Cause::Kind;
using Row = Comparison::Row;
using Work = std::vector<OperationId>;

constexpr size_t kMostCauses = 5;

// A cause before it is known to be among the few that are shown.
struct Candidate {
  std::function<Cause()> word;
  Nanoseconds time{};
  Work before;
  Work after;
  int rank = 0;  // a higher one comes first, whatever its time
};

// The ranks.
constexpr int kOfNoCost = -1;
constexpr int kOfFailingRow = 1;
constexpr int kOfHostOrOverlap = 2;
constexpr int kOfExitStatus = 3;

struct Places {
  uint64_t count = 0;
  Work removed;
  Work added;
};

struct PairedWork {
  const std::string* name = nullptr;  // null for what is not work
  std::optional<OperationId> pair;    // by its operation in the new trace
};

// By operation, for the base and for the new trace.
std::array<std::vector<PairedWork>, 2> pairsByOperation(const Alignment& alignment, const Trace& base,
                                                        const Trace& renewed) {
  std::vector<PairedWork> before(base.operations.size());
  std::vector<PairedWork> after(renewed.operations.size());
  for (const Alignment::Group& group : alignment.groups) {
    for (const auto& [first, second] : group.pairs)
      before[number(first)] = after[number(second)] = {&group.name, second};
    for (const OperationId id : group.removed) before[number(id)] = {&group.name};
    for (const OperationId id : group.added) after[number(id)] = {&group.name};
  }
  return {std::move(before), std::move(after)};
}

// Unpaired work on both sides belongs together if it follows the same pair.
std::map<Replacement, Places> replacementsIn(const Alignment& alignment, const Trace& base, const Trace& renewed) {
  const auto [before, after] = pairsByOperation(alignment, base, renewed);
  std::map<std::optional<OperationId>, std::pair<Replacement, Places>> sites;
  std::optional<OperationId> last;
  for (uint64_t id = 0; id < before.size(); ++id) {
    const PairedWork& step = before[id];
    if (step.pair) last = step.pair;
    if (step.pair || step.name == nullptr) continue;
    sites[last].first.removed.push_back(*step.name);
    sites[last].second.removed.push_back(OperationId{id});
  }
  last.reset();
  std::vector<Replacement*> awaitingKernel;  // a library's fill before its kernel would tell the reader nothing
  for (uint64_t id = 0; id < after.size(); ++id) {
    const PairedWork& step = after[id];
    if (step.name == nullptr) continue;
    if (!step.pair) {
      sites[last].first.added.push_back(*step.name);
      sites[last].second.added.push_back(OperationId{id});
      continue;
    }
    const auto site = sites.find(std::exchange(last, step.pair));
    if (site != sites.end() && site->second.first.removed.empty()) awaitingKernel.push_back(&site->second.first);
    for (Replacement* replacement : awaitingKernel) {
      if (replacement->next.empty() || renewed.operations[id].isLaunch()) replacement->next = *step.name;
    }
    if (renewed.operations[id].isLaunch()) awaitingKernel.clear();
  }

  std::map<Replacement, Places> replacements;
  for (const auto& [anchor, site] : sites) {
    Places& places = replacements[site.first];
    ++places.count;
    places.removed.insert(places.removed.end(), site.second.removed.begin(), site.second.removed.end());
    places.added.insert(places.added.end(), site.second.added.begin(), site.second.added.end());
  }
  return replacements;
}

// Hashes of the memory that was checked or downloaded, in order.
std::vector<const Content*> resultsOf(const Trace& trace) {
  std::vector<const Content*> results;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (const auto* check = operation.as<Check>()) results.push_back(&check->expected);
    const auto* copy = operation.as<Copy>();
    if (copy != nullptr && copy->isDownload() && !operation.isUntimed && trace.hostBytes.contains(id))
      results.push_back(&trace.hostBytes.at(id));
  });
  return results;
}

// Names the range that holds more than half of some work.
class RangeFinder {
 public:
  explicit RangeFinder(const Trace& trace) : trace_(trace) {}

  std::string of(const Work& work) {
    if (trace_.ranges.empty() || work.empty()) return {};
    if (innermost_.empty()) innermost_ = innermostRanges(trace_);
    std::map<std::string_view, size_t> counts;
    for (const OperationId id : work) {
      const Range* range = innermost_[number(id)];
      if (range != nullptr && 2 * ++counts[range->name] > work.size()) return range->name;
    }
    return {};
  }

 private:
  const Trace& trace_;
  std::vector<const Range*> innermost_;
};

class CauseFinder {
 public:
  CauseFinder(const Structure& before, const Structure& after, const WorkloadFindings& findings,
              const Comparison& result)
      : before_(before),
        after_(after),
        findings_(findings),
        result_(result),
        hasTimes_(result.judgesTimes && before.measured.run.info.origin == after.measured.run.info.origin) {}

  std::vector<Cause> find(const Alignment& alignment) && {
    const bool isAllPaired = result_.edits.added + result_.edits.removed == 0;
    if (findings_.hasNewlyFailed) addExitStatus();
    if (findings_.hasMoreHostWaits) addHostWaits();
    if (!isAllPaired) addReplacements(alignment);
    for (size_t index = 0; index < alignment.groups.size(); ++index)
      addPaired(alignment.groups[index], result_.kernels[index]);
    if (findings_.hasLostOverlap) addOverlap();
    addPlacement();
    if (isAllPaired) addResults();
    return mostImportant();
  }

 private:
  void add(Kind kind, const std::string& text, Candidate candidate) {
    candidate.word = [kind, text] { return Cause{kind, text}; };
    candidates_.push_back(std::move(candidate));
  }

  Nanoseconds changeOf(const Work& before, const Work& after) const {
    if (!hasTimes_) return {};
    return Tally(after, after_.measured.run).median() - Tally(before, before_.measured.run).median();
  }

  // What a schedule costs is known only from totals that hold none of the host's gaps.
  Nanoseconds costOfSchedule(Nanoseconds change) const {
    return hasTimes_ && !result_.judgesWork ? std::max(change, Nanoseconds()) : Nanoseconds();
  }

  void addExitStatus() {
    if (const std::optional<Diagnostic> failure = failureOfProgram(after_.measured.trace))
      add(Kind::exitStatus, failure->text(), {.rank = kOfExitStatus});
  }

  void addHostWaits() {
    // A replay issues work sooner after a wait than a program does, so it understates what waits cost.
    const bool isMainChange = result_.whole.verdict != Verdict::slower;
    add(Kind::hostWaits,
        format("the host now waits for the GPU {} between launches, where it waited {}",
               counted(after_.afterHostWaits.size(), "time"), counted(before_.afterHostWaits.size(), "time")),
        {.time = costOfSchedule(after_.activity.idle - before_.activity.idle),
         .after = after_.afterHostWaits,
         .rank = isMainChange || !hasTimes_ ? kOfHostOrOverlap : 0});
  }

  void addOverlap() {
    const bool isMeasured = hasTimes_ && before_.activity.overlapped > after_.activity.overlapped;
    if (!isMeasured)
      return add(Kind::overlap, "work that could overlap must now run in turn", {.rank = kOfHostOrOverlap});
    const Nanoseconds lost = before_.activity.overlapped - after_.activity.overlapped;
    // Fewer SMs leave less room for overlap, and are then the cause.
    if (!elsewhere_.empty() && after_.measured.smCount() < before_.measured.smCount()) {
      placement_.time += lost;
      return;
    }
    add(Kind::overlap,
        format("streams overlap less: for {:.0f}% of the work, down from {:.0f}%",
               100 * after_.activity.overlappedShare(), 100 * before_.activity.overlappedShare()),
        {.time = lost});
  }

  void addReplacements(const Alignment& alignment) {
    for (auto& [replacement, places] : replacementsIn(alignment, before_.measured.trace, after_.measured.trace)) {
      const Nanoseconds time = changeOf(places.removed, places.added);
      const bool grows = !hasTimes_ && places.added.size() >= places.removed.size();
      candidates_.push_back({[edit = replacement, count = places.count] { return causeOf(edit, count); }, time,
                             std::move(places.removed), std::move(places.added), grows ? kOfFailingRow : 0});
    }
  }

  void addPaired(const Alignment::Group& group, const Row& row) {
    if (group.pairs.empty() || (row.reasons.empty() && row.verdict == Verdict::same)) return;
    Candidate candidate{[&row] { return causeOf(row); }};
    for (const auto& [first, second] : group.pairs) {
      candidate.before.push_back(first);
      candidate.after.push_back(second);
    }
    const bool hasMoved =
        hasTimes_ && !row.after.footprint.empty() && (row.verdict == Verdict::slower || row.verdict == Verdict::faster);
    // A breach that is only of the count is explained where the work was added.
    const bool hasGrown = !row.breaches.empty() && !row.reasons.empty();
    // Backends differ in what they know of the driver's own masks, so only runs of one are compared by theirs.
    const bool hasOtherMask = reasonIn(row, "mask") != nullptr && (hasTimes_ || row.failsComparison());
    if (onlyRanElsewhere(row) && (hasMoved || hasOtherMask)) {
      elsewhere_.push_back(&row);
      placement_.before.insert(placement_.before.end(), candidate.before.begin(), candidate.before.end());
      placement_.after.insert(placement_.after.end(), candidate.after.begin(), candidate.after.end());
    } else if (hasMoved || hasGrown) {
      candidate.time = changeOf(candidate.before, candidate.after);
      candidate.rank = hasGrown && !hasTimes_ ? kOfFailingRow : 0;
      candidates_.push_back(std::move(candidate));
    } else if (const auto argument = std::ranges::find_if(row.reasons, isArgument); argument != row.reasons.end()) {
      candidate.rank = kOfNoCost;
      add(Kind::arguments,
          format("{}: {} went from {} to {} in {}", nameInSentence(row.name), argument->what, argument->before,
                 argument->after, counted(argument->launches, "launch", "launches")),
          std::move(candidate));
    }
  }

  static bool isArgument(const Reason& reason) { return reason.what.starts_with("argument "); }

  void addPlacement() {
    if (elsewhere_.empty()) return;
    const Row& longest = *std::ranges::max(elsewhere_, {}, [](const Row* row) { return row->after.time; });
    const Reason* mask = reasonIn(longest, "mask");
    placement_.time += changeOf(placement_.before, placement_.after);
    placement_.rank = !hasTimes_ && longest.failsComparison() ? kOfFailingRow : 0;
    const std::string what =
        elsewhere_.size() == 1 ? nameInSentence(longest.name) : counted(elsewhere_.size(), "kernel");
    add(Kind::placement,
        format("the work of {} is the same, and only ran elsewhere: {}", what,
               (mask != nullptr ? *mask : longest.reasons.front()).describe()),
        std::move(placement_));
  }

  void addResults() {
    const std::vector<const Content*> first = resultsOf(before_.measured.trace);
    const std::vector<const Content*> second = resultsOf(after_.measured.trace);
    if (first.size() != second.size()) return;
    size_t different = 0;
    for (size_t at = 0; at < first.size(); ++at) different += *first[at] == *second[at] ? 0 : 1;
    if (different == 0) return;
    add(Kind::results,
        format("the same kernels are launched as often, but {} of {} other values", different,
               counted(first.size(), "result has", "results have")),
        {.rank = kOfNoCost});
  }

  std::vector<Cause> mostImportant() {
    // Where a comparison fails, what added time matters more than what saved some.
    const bool isFaster = result_.whole.verdict == Verdict::faster;
    std::ranges::stable_sort(candidates_, std::greater{}, [&](const Candidate& one) {
      return std::tuple(one.rank, isFaster == (one.time < Nanoseconds()), std::chrono::abs(one.time), one.after.size());
    });
    candidates_.resize(std::min(candidates_.size(), kMostCauses));
    RangeFinder rangesBefore(before_.measured.trace);
    RangeFinder rangesAfter(after_.measured.trace);
    SourceFinder sourcesBefore(before_.measured.trace);
    SourceFinder sourcesAfter(after_.measured.trace);
    const auto base = static_cast<double>(result_.whole.before.time.count());
    std::vector<Cause> causes;
    for (const Candidate& candidate : candidates_) {
      Cause& cause = causes.emplace_back(candidate.word());
      cause.time = candidate.time;
      cause.share = base > 0 ? static_cast<double>(cause.time.count()) / base : 0;
      cause.range = candidate.after.empty() ? rangesBefore.of(candidate.before) : rangesAfter.of(candidate.after);
      cause.source = candidate.after.empty() ? sourcesBefore.of(candidate.before) : sourcesAfter.of(candidate.after);
    }
    return causes;
  }

  const Structure& before_;
  const Structure& after_;
  const WorkloadFindings& findings_;
  const Comparison& result_;
  bool hasTimes_;
  std::vector<Candidate> candidates_;
  std::vector<const Row*> elsewhere_;
  Candidate placement_;  // for all of those together
};

}  // namespace

std::vector<Cause> causesOf(const Structure& before, const Structure& after, const Alignment& alignment,
                            const WorkloadFindings& findings, const Comparison& result) {
  return CauseFinder(before, after, findings, result).find(alignment);
}

std::vector<Cause> causesOf(const std::vector<Row>& kernels) {
  std::vector<Cause> causes;
  for (const Row& row : kernels) {
    if (row.failsComparison() && causes.size() < kMostCauses) causes.push_back(causeOf(row));
  }
  return causes;
}

}  // namespace gpurr::inline analysis
