#include "reports/sweep.h"

#include "reports/text/table.h"
#include "support/options.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::reports {
namespace {

using Point = Sweep::Point;

std::string asFactor(double ratio) { return format("{:.2f}x", ratio); }

std::string describe(const Point& point, const Sweep& sweep) {
  return format("{} ({}, {})", point.partition, formatDuration(point.time),
                asFactor(ratioOf(point.time, sweep.points.back().time)));
}

std::string asPercent(double part) { return format("{:.0f}%", 100 * part); }

void writeBackend(Sink& out, const RunInfo& info, const std::string& gpu, double largestError) {
  out.print("backend    {}, {}{}", nameOf(info.origin), gpu,
            largestError > 0 ? "; expect errors of up to " + asPercent(largestError) : "");
}

void writeRecommendation(Sink& out, const Sweep& sweep) {
  const Point& smallest = sweep.points[sweep.smallest.value()];
  if (sweep.recommended != sweep.smallest) {
    out.print("margin     that may be off by {}; {}", asPercent(smallest.expectedError),
              sweep.recommended ? "the smallest with room for its expected error is " +
                                      describe(sweep.points[*sweep.recommended], sweep)
                                : "no partition has room for its expected error");
    out.print("measure    one run on a GPU narrows this most: gpurr calibrate {}",
              out.spelling()(Option::partition, smallest.partition));
  }
  if (!sweep.recommended) return;
  out.print("use        gpurr run {} -- PROGRAM",
            out.spelling()(Option::partition, sweep.points[*sweep.recommended].partition));
}

void writePoints(Sink& out, const Sweep& sweep) {
  constexpr double kLongestBar = 32;
  const Nanoseconds whole = sweep.points.back().time;
  Nanoseconds fastest = whole;
  for (const Point& point : sweep.points) fastest = point.obstacle ? fastest : std::min(fastest, point.time);
  // A simulation repeats exactly, so its p99 is its time.
  const bool isPredicted = sweep.points.back().expectedError > 0;
  Table table({"partition", "time", isPredicted ? "+/-" : "p99", "slowdown", "speed"});
  for (const Point& point : sweep.points) {
    if (point.obstacle) {
      table.add({point.partition, "-", "-", "-", "cannot run: " + *point.obstacle});
      continue;
    }
    const size_t index = &point - sweep.points.data();
    std::string bar(static_cast<size_t>(1 + kLongestBar * ratioOf(fastest, point.time)), '#');
    if (index == sweep.knee) bar += "  knee";
    if (index == sweep.smallest) bar += "  smallest within the target";
    table.add({point.partition, formatDuration(point.time),
               isPredicted ? asPercent(point.expectedError) : formatDuration(point.tail.p99),
               asFactor(ratioOf(point.time, whole)), bar});
  }
  table.write(out);
}

// The best point of each size, for a few sizes across the range.
std::vector<const Point*> columnsOf(const Sweep& sweep) {
  std::vector<const Point*> columns;
  for (const double share : {0.125, 0.25, 0.5, 0.75}) {
    const auto distance = [&](const Point& point) {
      return std::tuple(point.obstacle.has_value(), std::abs(point.sms - share * sweep.points.back().sms), point.time);
    };
    const Point* nearest = &*std::ranges::min_element(sweep.points, {}, distance);
    if (nearest != &sweep.points.back() && (columns.empty() || columns.back() != nearest)) columns.push_back(nearest);
  }
  return columns;
}

void writeKernels(Sink& out, const Sweep& sweep) {
  const std::vector<const Point*> columns = columnsOf(sweep);
  std::vector<std::string> headings;
  for (const Point* point : columns) headings.push_back(point->partition);
  headings.insert(headings.end(), {"all", "knee", "kernel"});
  Table table(headings);
  for (size_t index = 0; index < sweep.kernels.size(); ++index) {
    const auto& [name, knee] = sweep.kernels[index];
    const Nanoseconds whole = sweep.points.back().kernels[index];
    std::vector<std::string> cells;
    for (const Point* point : columns) cells.push_back(asFactor(ratioOf(point->kernels[index], whole)));
    cells.insert(cells.end(),
                 {formatDuration(whole), knee ? sweep.points[*knee].partition : "-", table.nameOfKernel(name)});
    table.add(std::move(cells));
  }
  table.write(out);
}

void addSplit(Table& table, const SplitSearch::Split& split, const std::string& mark) {
  const auto& [first, second] = split.shares;
  if (split.obstacle)
    return table.add(
        {first.partition, "-", "-", std::to_string(second.sms), "-", "-", "cannot run: " + *split.obstacle});
  table.add({first.partition, formatDuration(first.time), asFactor(first.slowdown), std::to_string(second.sms),
             formatDuration(second.time), asFactor(second.slowdown), mark});
}

}  // namespace

void writeSweep(Sink& out, const Trace& trace, const Scope& scope, const Sweep& sweep) {
  writeBackend(out, sweep.runs.back().info, trace.deviceOf(sweep.runs.back()).profile.name,
               std::ranges::max_element(sweep.points, {}, &Point::expectedError)->expectedError);
  out.print("timed      {}{}", scope.name,
            scope.occurrences.size() > 1 ? format(": the median of {} occurrences", scope.occurrences.size()) : "");
  out.line();
  writePoints(out, sweep);
  if (!sweep.kernels.empty()) {
    out.line();
    writeKernels(out, sweep);
  }
  out.line();
  out.print("knee       {}", sweep.knee ? describe(sweep.points[*sweep.knee], sweep) : "none among the sizes that ran");
  if (!sweep.target) return;
  if (!sweep.smallest) return out.print("target     no partition takes {} or less", formatDuration(*sweep.target));
  out.print("target     the smallest that takes {} or less is {}", formatDuration(*sweep.target),
            describe(sweep.points[*sweep.smallest], sweep));
  writeRecommendation(out, sweep);
}

void writeSplits(Sink& out, const Trace& first, const Trace& second, const SplitSearch& search) {
  writeBackend(out, search.runs.back(), search.runs.back().device.value_or(first.device).profile.name,
               std::ranges::max_element(search.runs, {}, &RunInfo::expectedError)->expectedError);
  out.print("first      {}: {} alone on the whole GPU", first.name, formatDuration(search.alone[0]));
  out.print("second     {}: {} alone on the whole GPU", second.name, formatDuration(search.alone[1]));
  out.line();
  Table table({"first", "time", "slowdown", "second's SMs", "time", "slowdown", ""});
  for (size_t index = 0; index < search.splits.size(); ++index)
    addSplit(table, search.splits[index], index == search.best ? "best" : "");
  addSplit(table, search.shared, "not split");
  table.write(out);
  out.line();
  if (!search.best) {
    return out.print("best       no split {}",
                     search.target ? "runs the first trace in " + formatDuration(*search.target) : "can run");
  }
  const SplitSearch::Split& best = search.splits[*search.best];
  out.print("best       {}@{} {}@{}", first.name, best.shares[0].partition, second.name, best.shares[1].partition);
  if (search.target) {
    out.print("because    it is fastest for the second, while the first takes {} or less",
              formatDuration(*search.target));
    if (search.recommended == search.best) return;
    out.print("margin     the first's time may be off by {}; {}", asPercent(best.shares[0].expectedError),
              search.recommended ? "the best split with room for that gives it " +
                                       search.splits[*search.recommended].shares[0].partition
                                 : "no split has room for that");
  } else {
    out.print("because    neither slows by more than {}; unsplit, it is {}", asFactor(best.worstSlowdown()),
              asFactor(search.shared.worstSlowdown()));
  }
}

}  // namespace gpurr::reports
