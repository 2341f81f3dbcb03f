#include "analysis/comparison.h"

#include <algorithm>
#include <future>

#include "analysis/caveats.h"
#include "analysis/judge.h"
#include "analysis/ranges.h"
#include "analysis/reasons.h"
#include "gpu/kernel_name.h"
#include "support/error.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr {
namespace {

using Row = Comparison::Row;
using Work = std::vector<OperationId>;

// A part that may be slower holds up the verdict if its change is this much of what the whole may change by.
constexpr double kWeightyShare = 1.0 / 3;

// By repetition.
std::vector<Nanoseconds> sumsOf(const Work& work, const Run& run) {
  std::vector<Nanoseconds> sums;
  for (const Repetition& repetition : run.repetitions) {
    Nanoseconds& sum = sums.emplace_back();
    for (const OperationId id : work) sum += repetition[id].value_or(Interval()).duration();
  }
  return sums;
}

Comparison::Share shareOf(const Work& work, const Run& run) {
  if (run.repetitions.empty()) return {work.size()};
  std::vector<Nanoseconds> durations;
  std::vector<Nanoseconds> sums;
  durations.reserve(work.size() * run.repetitions.size());
  for (const Repetition& repetition : run.repetitions) {
    Nanoseconds& sum = sums.emplace_back();
    for (const OperationId id : work) {
      if (const auto interval = repetition[id]) sum += durations.emplace_back(interval->duration());
    }
  }
  return {work.size(), medianOf(sums), tailOf(std::move(durations))};
}

// By repetition.
std::vector<Nanoseconds> workOf(const Run& run) {
  std::vector<Nanoseconds> sums;
  for (const Repetition& repetition : run.repetitions) {
    Nanoseconds& sum = sums.emplace_back();
    for (const auto& interval : repetition.intervals()) sum += interval.value_or(Interval()).duration();
  }
  return sums;
}

Comparison::Side sideOf(const Measured& measured) {
  const Run& run = measured.run;
  Comparison::Side side{measured.trace.name, measured.index(), run.info, measured.device().profile.name,
                        run.repetitions.size()};
  if (run.repetitions.empty()) return side;
  side.total = run.typical()->total();
  side.work = medianOf(workOf(run));
  side.tail = tailOf(totalsOf(run));
  return side;
}

std::map<std::string, Work> workByStream(const Trace& trace) {
  std::vector<Work> byId(trace.streams.size());
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (operation.isWork() && !operation.isUntimed) byId[number(operation.stream)].push_back(id);
  });
  std::map<std::string, Work> byName;
  for (size_t stream = 0; stream < byId.size(); ++stream) {
    if (!byId[stream].empty()) byName[format("stream {}", stream)] = std::move(byId[stream]);
  }
  return byName;
}

std::map<std::string, Work> workByRange(const Trace& trace) {
  std::map<std::string, Work> byName;
  for (const Range& range : trace.ranges)
    std::ranges::copy(workIn(range, trace), std::back_inserter(byName[range.name]));
  return byName;
}

class Comparer {
 public:
  Comparer(const Structure& before, const Structure& after, const Criteria& criteria)
      : before_(before),
        after_(after),
        criteria_(criteria),
        judge_(before.measured, after.measured, criteria),
        limits_(criteria.limits),
        isMixed_(runBefore().info.backend != runAfter().info.backend),
        result_{.before = sideOf(before.measured),
                .after = sideOf(after.measured),
                .judgesTimes = !criteria.isStructureOnly,
                .judgesWork = before.measured.includesHost() || after.measured.includesHost(),
                .threshold = judge_.threshold(),
                .grouping = criteria.grouping} {}

  Comparison compare(const Alignment& alignment) && {
    for (const Alignment::Group& group : alignment.groups) addKernel(group, alignment.groups.size());
    limits_.requireEveryRuleUsed();
    result_.streams = rowsOf(workByStream, Grouping::stream);
    result_.ranges = rowsOf(workByRange, Grouping::range);
    if (criteria_.grouping == Grouping::range && result_.ranges.empty())
      throw badInput("neither trace has NVTX ranges to group by");
    addWhole();
    for (auto* rows : {&result_.kernels, &result_.streams, &result_.ranges}) sortByImportance(*rows);
    if (result_.judgesTimes) addNotes();
    result_.verdict = conclude();
    return std::move(result_);
  }

 private:
  const Run& runBefore() const { return before_.measured.run; }
  const Run& runAfter() const { return after_.measured.run; }

  // Kernel by kernel, two backends differ by more than any threshold.
  bool judgesTimesBy(Grouping grouping) const { return criteria_.grouping == grouping && !isMixed_; }

  void addKernel(const Alignment::Group& group, size_t groups) {
    const Work workBefore = group.before();
    const Work workAfter = group.after();
    Row row{group.name, group.formerName, shareOf(workBefore, runBefore()), shareOf(workAfter, runAfter())};
    row.before.footprint = before_.footprintOf(workBefore);
    row.after.footprint = after_.footprintOf(workAfter);
    row.reasons = reasonsFor(group, before_, after_);

    const Bounds bounds = limits_.boundsOf(group.name, group.formerName);
    if (result_.judgesTimes) judgePairs(row, group, bounds, groups);
    // The host's side of a copy is no part of what was recorded, and varies from one process to the next.
    const bool isKernel = !row.after.footprint.empty();
    row.isJudged = (isKernel && judgesTimesBy(Grouping::kernel)) || bounds.limitsTime();
    Footprint comparable = row.before.footprint;
    comparable.erase(Resource::launches);  // launches may pass from one kernel to another; only their sum must not grow
    holdToBounds(row, comparable, bounds);
    if (bounds.ignore.value_or(false)) row.isJudged = false;
    result_.kernels.push_back(std::move(row));

    Comparison::Edits& edits = result_.edits;
    edits.paired += group.pairs.size();
    edits.added += group.added.size();
    edits.removed += group.removed.size();
    edits.renamed += group.formerName.empty() ? 0 : group.pairs.size();
    edits.moved += group.moved;
  }

  void judgePairs(Row& row, const Alignment::Group& group, const Bounds& bounds, size_t groups) {
    Work before;
    Work after;
    for (const auto& [first, second] : group.pairs) {
      const bool isTimedBefore = runBefore().repetitions.front()[first].has_value();
      if (isTimedBefore != runAfter().repetitions.front()[second].has_value()) {
        ++timedOnOneSide_;
      } else if (isTimedBefore) {
        before.push_back(first);
        after.push_back(second);
      }
    }
    if (before.empty()) return;
    judge_.judgePart(row, {sumsOf(before, runBefore()), sumsOf(after, runAfter()), before.size()}, bounds, groups);
  }

  void holdToBounds(Row& row, const Footprint& before, const Bounds& bounds) const {
    row.breaches = breachesOf(before, row.after.footprint, bounds, /*mayGrow=*/result_.judgesTimes);
    const auto hold = [&](std::string_view what, Nanoseconds time, std::optional<Nanoseconds> bound) {
      if (!result_.judgesTimes || !bound || time <= *bound) return;
      row.breaches.push_back(format("{0} {1}, and max_{0} is {2}", what, formatDuration(time), formatDuration(*bound)));
    };
    hold("time", row.after.time, bounds.maxTime);
    hold("p99", row.after.tail.p99, bounds.maxP99);
    if (row.breaches.empty()) return;
    if (!row.failsComparison()) row.verdict = Verdict::worse;
    row.isJudged = true;
  }

  template <class Group>
  std::vector<Row> rowsOf(const Group& group, Grouping grouping) const {
    std::map<std::string, Work> before = group(before_.measured.trace);
    std::map<std::string, Work> after = group(after_.measured.trace);
    for (const auto& [name, work] : before) after.try_emplace(name);
    std::vector<Row> rows;
    for (const auto& [name, workAfter] : after) {
      const Work& workBefore = before[name];
      Row& row = rows.emplace_back(Row{name, {}, shareOf(workBefore, runBefore()), shareOf(workAfter, runAfter())});
      if (!result_.judgesTimes || row.before.time == Nanoseconds(0) || row.after.time == Nanoseconds(0)) continue;
      // Unlike those of one kernel, the small shifts of many launches cancel.
      judge_.judgePart(row, {sumsOf(workBefore, runBefore()), sumsOf(workAfter, runAfter()), 1}, {}, after.size());
      row.isJudged = judgesTimesBy(grouping);
    }
    return rows;
  }

  void addWhole() {
    Row& whole = result_.whole = {.name = "total", .isJudged = true};
    for (const auto& [share, side] :
         {std::pair(&Row::before, &result_.before), std::pair(&Row::after, &result_.after)}) {
      Comparison::Share& sum = whole.*share;
      for (const Row& kernel : result_.kernels)
        sum.count += (kernel.*share).footprint.empty() ? 0 : (kernel.*share).count;
      sum = {sum.count,
             result_.judgesWork ? side->work : side->total,
             side->tail,
             {{Resource::launches, static_cast<double>(sum.count)}}};
    }
    const auto samplesOf = result_.judgesWork ? workOf : totalsOf;
    if (result_.judgesTimes) judge_.judgeWhole(whole, {samplesOf(runBefore()), samplesOf(runAfter())});
    holdToBounds(whole, whole.before.footprint, criteria_.limits.total);
  }

  void addNotes() {
    result_.notes = notesOnConditions(before_.measured, after_.measured);
    if (result_.judgesWork)
      result_.notes.emplace_back("a recording's total includes the host's gaps, so the work is what is judged");
    if (isMixed_ && criteria_.allowsMixedBackends)
      result_.notes.emplace_back("the runs are not measured alike, so no kernel is judged by itself");
  }

  template <class Test>
  const Row* findJudged(const Test& test) const {
    if (test(result_.whole)) return &result_.whole;
    for (const auto* rows : {&result_.kernels, &result_.streams, &result_.ranges}) {
      const auto found = std::ranges::find_if(*rows, [&](const Row& row) { return row.isJudged && test(row); });
      if (found != rows->end()) return &*found;
    }
    return nullptr;
  }

  void addDoubtsAboutTimes() {
    result_.doubts = doubtsAboutTimes(before_.measured, after_.measured, criteria_, result_.kernels);
    if (timedOnOneSide_ > 0 && !isMixed_)
      result_.doubts.push_back(format("only one of the runs timed {}", counted(timedOnOneSide_, "launch", "launches")));
  }

  void addDoubtAboutNoise() {
    const double weighty = kWeightyShare * result_.threshold * static_cast<double>(result_.whole.before.time.count());
    const Row* unsettled = findJudged([&](const Row& row) {
      return row.verdict == Verdict::inconclusive &&
             (&row == &result_.whole || static_cast<double>(row.change().count()) > weighty);
    });
    if (unsettled == nullptr || !unsettled->shift) return;
    result_.doubts.push_back(
        format("{} moved by {:+.1f}% to {:+.1f}%; more repetitions or a wider threshold may settle it",
               unsettled == &result_.whole ? "the total" : shortName(unsettled->name), 100 * unsettled->shift->low,
               100 * unsettled->shift->high));
  }

  Verdict conclude() {
    result_.doubts = doubtsAboutTraces(before_.measured, after_.measured);
    if (!result_.doubts.empty()) return Verdict::inconclusive;
    if (result_.judgesTimes) addDoubtsAboutTimes();
    const auto isSlower = [](const Row& row) { return row.verdict == Verdict::slower; };
    if (result_.doubts.empty() && findJudged(isSlower) != nullptr) return Verdict::slower;
    if (findJudged([](const Row& row) { return !row.breaches.empty(); }) != nullptr) return Verdict::worse;
    if (result_.doubts.empty()) addDoubtAboutNoise();
    if (!result_.doubts.empty()) return Verdict::inconclusive;
    return result_.whole.verdict;
  }

  const Structure& before_;
  const Structure& after_;
  const Criteria& criteria_;
  Judge judge_;
  LimitFinder limits_;
  bool isMixed_;
  uint64_t timedOnOneSide_ = 0;
  Comparison result_;
};

}  // namespace

std::string_view nameOf(Verdict verdict) {
  switch (verdict) {
    case Verdict::same: return "same";
    case Verdict::faster: return "faster";
    case Verdict::slower: return "slower";
    case Verdict::worse: return "worse";
    case Verdict::inconclusive: break;
  }
  return "inconclusive";
}

void sortByImportance(std::vector<Row>& rows) {
  std::ranges::stable_sort(rows, std::greater{}, [](const Row& row) {
    const bool isOneSided = row.before.count == 0 || row.after.count == 0;
    return std::tuple(row.failsComparison(), std::chrono::abs(row.change()), row.reasons.size(), isOneSided,
                      row.after.time);
  });
}

Comparison compare(const Measured& before, const Measured& after, const Criteria& criteria) {
  try {
    for (const Measured& side : {before, after}) {
      if (!criteria.isStructureOnly) side.requireTimes();
    }
  } catch (const Error& error) {
    throw error.advising(error.advice() + ", or --structure-only");
  }
  std::future<Structure> structureBefore = std::async(std::launch::async, [&] { return Structure(before); });
  std::future<Structure> structureAfter = std::async(std::launch::async, [&] { return Structure(after); });
  const Alignment alignment = align(before, after);
  return Comparer(structureBefore.get(), structureAfter.get(), criteria).compare(alignment);
}

}  // namespace gpurr
