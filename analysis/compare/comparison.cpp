#include "analysis/compare/comparison.h"

#include <algorithm>
#include <future>

#include "analysis/compare/causes.h"
#include "analysis/compare/caveats.h"
#include "analysis/compare/judge.h"
#include "analysis/compare/reasons.h"
#include "analysis/compare/sources.h"
#include "analysis/compare/tally.h"
#include "analysis/summary/ranges.h"
#include "gpu/kernel_name.h"
#include "support/diagnostics.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "support/units.h"
#include "traces/model/recorded_times.h"

namespace gpurr::inline analysis {
namespace {

using Row = Comparison::Row;
using Work = std::vector<OperationId>;

// An unsure part makes the verdict inconclusive if its change is at least this share of what the total may change by.
constexpr double kWeightyShare = 1.0 / 3;

// By repetition, with `gap` added to each duration.
std::vector<Nanoseconds> workOf(const Run& run, Nanoseconds gap) {
  std::vector<Nanoseconds> sums;
  for (const Repetition& repetition : run.repetitions) {
    Nanoseconds& sum = sums.emplace_back();
    for (const auto& interval : repetition.intervals()) sum += interval ? interval->duration() + gap : Nanoseconds();
  }
  return sums;
}

// A replay's durations include the gap before each kernel, so it is added to a recording's before they are compared.
Nanoseconds gapFor(const Measured& side, const Measured& other) {
  return side.includesHost() && !other.includesHost() ? kGapBeforeKernel : Nanoseconds();
}

using Tallies = std::map<std::string, Tally>;

Tallies talliesByStream(const Measured& measured) {
  std::vector<Work> byId(measured.trace.streams.size());
  measured.trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (operation.isWork() && !operation.isUntimed) byId[number(operation.stream)].push_back(id);
  });
  Tallies tallies;
  for (size_t stream = 0; stream < byId.size(); ++stream) {
    if (!byId[stream].empty()) tallies[format("stream {}", stream)] = Tally(byId[stream], measured.run);
  }
  return tallies;
}

Tallies talliesByRange(const Measured& measured) {
  std::map<std::string, std::vector<const Range*>> byName;
  for (const Range& range : measured.trace.ranges) byName[range.name].push_back(&range);
  Tallies tallies;
  for (const auto& [name, ranges] : byName) tallies[name] = Tally(workIn(ranges, measured.trace), measured.run);
  return tallies;
}

Tallies renamed(const Tallies& tallies, const std::map<std::string, std::string>& names) {
  Tallies result;
  for (const auto& [name, tally] : tallies) result[names.contains(name) ? names.at(name) : name] = tally;
  return result;
}

// Everything that depends on one side only, so that the two sides and their alignment can be computed in parallel.
struct Survey : Structure {
  Survey(const Measured& side, const Measured& other, const std::shared_future<Alignment>& alignment,
         Work (Alignment::Group::*workOfGroup)() const)
      : Structure(side),
        streams(talliesByStream(side)),
        ranges(talliesByRange(side)),
        work(workOf(side.run, gapFor(side, other))) {
    std::vector<Work> groups;
    for (const Alignment::Group& group : alignment.get().groups) {
      groups.push_back((group.*workOfGroup)());
      footprints.push_back(footprintOf(groups.back()));
    }
    kernels = tallyEach(groups, side.run);
  }

  Comparison::Side summary() const {
    const Run& run = measured.run;
    Comparison::Side side{measured.trace.name, measured.index(), run.info, measured.device().profile.name,
                          run.repetitions.size()};
    if (run.repetitions.empty()) return side;
    side.total = run.typical()->total();
    side.work = medianOf(work);
    side.tail = tailOf(totalsOf(run));
    return side;
  }

  Comparison::Share shareOfKernel(size_t group) const {
    return {kernels[group].count, kernels[group].median(), kernels[group].tail, footprints[group]};
  }

  // By repetition.
  std::vector<Nanoseconds> sumsOfKernel(size_t group, const Work& leftOut) const {
    std::vector<Nanoseconds> sums = Tally(leftOut, measured.run).sums;
    std::ranges::transform(kernels[group].sums, sums, sums.begin(), std::minus{});
    return sums;
  }

  Tallies streams;
  Tallies ranges;
  std::vector<Nanoseconds> work;
  std::vector<Tally> kernels;  // these two by group
  std::vector<Footprint> footprints;
};

class Comparer {
 public:
  Comparer(const Survey& before, const Survey& after, const Criteria& criteria)
      : before_(before),
        after_(after),
        criteria_(criteria),
        judge_(before.measured, after.measured, criteria),
        limits_(criteria.limits),
        isMixed_(runBefore().info.origin != runAfter().info.origin),
        result_{.before = before.summary(),
                .after = after.summary(),
                .judgesTimes = !criteria.isStructureOnly,
                .judgesWork = !before.measured.hasTrueTotal() || !after.measured.hasTrueTotal(),
                .threshold = judge_.threshold(),
                .grouping = criteria.grouping} {}

  Comparison compare(const Alignment& alignment) && {
    for (size_t index = 0; index < alignment.groups.size(); ++index) addKernel(alignment.groups[index], index);
    result_.streams = rowsOf(before_.streams, after_.streams, Grouping::stream);
    result_.ranges = rowsOf(renamed(before_.ranges, movedSources(before_.measured.trace, after_.measured.trace)),
                            after_.ranges, Grouping::range);
    if (criteria_.grouping == Grouping::range && result_.ranges.empty())
      throw badInput("neither trace has NVTX ranges to group by");
    addWhole();
    if (result_.judgesTimes) addNotes();
    findings_ = judgeWorkload(before_, after_, alignment, criteria_, judge_, limits_, result_);
    limits_.requireEveryRuleUsed();
    result_.causes = causesOf(before_, after_, alignment, findings_, result_);
    for (auto* rows : {&result_.kernels, &result_.streams, &result_.ranges}) sortByImportance(*rows);
    if (!result_.judgesTimes && criteria_.limits.limitTime())
      result_.notes.push_back(diagnostics::timeLimitsNotApplied(criteria_.limits.file));
    result_.verdict = conclude();
    return std::move(result_);
  }

 private:
  const Run& runBefore() const { return before_.measured.run; }
  const Run& runAfter() const { return after_.measured.run; }

  // Single kernels are not judged across backends, whose times differ by more than any threshold.
  bool judgesTimesBy(Grouping grouping) const { return criteria_.grouping == grouping && !isMixed_; }

  void addKernel(const Alignment::Group& group, size_t index) {
    Row row{group.name, group.formerName, before_.shareOfKernel(index), after_.shareOfKernel(index)};
    row.reasons = reasonsFor(group, before_, after_);

    const Bounds bounds = limits_.boundsOf(group.name, group.formerName);
    if (result_.judgesTimes) judgePairs(row, group, index, bounds);
    // A copy's time depends on host memory, which is not recorded and varies from one process to the next.
    const bool isKernel = !row.after.footprint.empty();
    // A stand-in's time is mostly how long other ranks took, so only the total answers for it.
    const Trace& after = after_.measured.trace;
    const bool isUsuallyJudged = criteria_.grouping == Grouping::kernel &&
                                 (group.pairs.empty() || !after.standIns.contains(group.pairs.front().second));
    row.isJudged = isKernel && !isMixed_ && (isUsuallyJudged || bounds.threshold || bounds.minChange);
    Footprint comparable = row.before.footprint;
    if (criteria_.limits.total.resources.contains(Resource::launches)) comparable.erase(Resource::launches);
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

  void judgePairs(Row& row, const Alignment::Group& group, size_t index, const Bounds& bounds) {
    Work onlyBefore = group.removed;
    Work onlyAfter = group.added;
    uint64_t launches = 0;
    for (const auto& [first, second] : group.pairs) {
      const bool isTimedBefore = runBefore().repetitions.front()[first].has_value();
      if (isTimedBefore == runAfter().repetitions.front()[second].has_value()) {
        launches += isTimedBefore ? 1 : 0;
        continue;
      }
      ++timedOnOneSide_;
      onlyBefore.push_back(first);
      onlyAfter.push_back(second);
    }
    if (launches == 0) return;
    Judge::Samples samples{before_.sumsOfKernel(index, onlyBefore), after_.sumsOfKernel(index, onlyAfter), launches,
                           true};
    if (std::min(samples.before.size(), samples.after.size()) < kFewestRepetitions)
      samples.scatter = scatterOf(group.pairs, runBefore().repetitions.front(), runAfter().repetitions.front());
    judge_.judgePart(row, samples, bounds, after_.kernels.size());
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

  std::vector<Row> rowsOf(Tallies before, Tallies after, Grouping grouping) const {
    for (const auto& [name, tally] : before) after.try_emplace(name);
    std::vector<Row> rows;
    for (const auto& [name, second] : after) {
      const Tally& first = before[name];
      Row& row = rows.emplace_back(
          Row{name, {}, {first.count, first.median(), first.tail}, {second.count, second.median(), second.tail}});
      if (!result_.judgesTimes || row.before.time == Nanoseconds(0) || row.after.time == Nanoseconds(0)) continue;
      judge_.judgePart(row, {first.sums, second.sums, second.count}, {}, after.size());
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
    const auto samplesOf = [&](const Survey& side) {
      return result_.judgesWork ? side.work : totalsOf(side.measured.run);
    };
    if (result_.judgesTimes) judge_.judgeWhole(whole, {samplesOf(before_), samplesOf(after_), whole.after.count});
    holdToBounds(whole, whole.before.footprint, criteria_.limits.total);
  }

  void addNotes() {
    result_.notes = notesOnConditions(before_.measured, after_.measured);
    if (constexpr double kWorthSaying = 50; std::abs(judge_.launchBias()) >= kWorthSaying) {
      result_.notes.push_back(diagnostics::launchBiasRemoved(format("{:+.0f}", judge_.launchBias())));
    }
    if (result_.judgesWork) result_.notes.push_back(diagnostics::workIsJudged());
    if (isMixed_ && criteria_.allowsMixedBackends) result_.notes.push_back(diagnostics::kernelsNotJudged());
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
    if (timedOnOneSide_ > 0 && !isMixed_) result_.doubts.push_back(diagnostics::timedOnOneSide(timedOnOneSide_));
  }

  void addDoubtAboutNoise() {
    const double weighty = kWeightyShare * result_.threshold * static_cast<double>(result_.whole.before.time.count());
    const Row* unsettled = findJudged([&](const Row& row) {
      return row.verdict == Verdict::inconclusive &&
             (&row == &result_.whole || static_cast<double>(row.change().count()) > weighty);
    });
    if (unsettled == nullptr || !unsettled->shift) return;
    result_.doubts.push_back(diagnostics::changeIsUnsettled(
        unsettled == &result_.whole ? "the total" : shortName(unsettled->name),
        format("{:+.1f}", 100 * unsettled->shift->low), format("{:+.1f}", 100 * unsettled->shift->high)));
  }

  Verdict conclude() {
    result_.doubts = doubtsAboutTraces(before_.measured, after_.measured);
    addNew(result_.doubts, findings_.doubtsAboutAll);
    if (!result_.doubts.empty()) return Verdict::inconclusive;
    if (result_.judgesTimes) addDoubtsAboutTimes();
    const auto isSlower = [](const Row& row) { return row.verdict == Verdict::slower; };
    if (result_.doubts.empty() && findJudged(isSlower) != nullptr) return Verdict::slower;
    if (findJudged([](const Row& row) { return !row.breaches.empty(); }) != nullptr) return Verdict::worse;
    if (result_.doubts.empty()) addDoubtAboutNoise();
    addNew(result_.doubts, findings_.doubtsAboutPassing);
    if (!result_.doubts.empty()) return Verdict::inconclusive;
    return result_.whole.verdict;
  }

  const Survey& before_;
  const Survey& after_;
  const Criteria& criteria_;
  Judge judge_;
  LimitFinder limits_;
  bool isMixed_;
  uint64_t timedOnOneSide_ = 0;
  WorkloadFindings findings_;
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
    throw error.advising(phrase("{}, or {}", error.remedy(), Option::structureOnly));
  }
  const std::shared_future<Alignment> alignment = std::async(std::launch::async, [&] { return align(before, after); });
  std::future<Survey> ofBefore =
      std::async(std::launch::async, [&] { return Survey(before, after, alignment, &Alignment::Group::before); });
  const Survey ofAfter(after, before, alignment, &Alignment::Group::after);
  return Comparer(ofBefore.get(), ofAfter, criteria).compare(alignment.get());
}

}  // namespace gpurr::inline analysis
