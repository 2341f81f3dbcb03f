#include "reports/sweep.h"

#include "reports/text/sweep_wording.h"
#include "reports/text/table.h"
#include "support/options.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::reports {
namespace {

using Point = Sweep::Point;

std::string describe(const Point& point, const Sweep& sweep) {
  return format("{} ({}, {})", point.partition, formatDuration(point.time),
                asFactor(ratioOf(point.time, sweep.points.back().time)));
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
  if (!sweep.smallest)
    return out.print("target     no partition takes {}", describeTarget(*sweep.target, sweep.percentile));
  out.print("target     the smallest that takes {} is {}", describeTarget(*sweep.target, sweep.percentile),
            describe(sweep.points[*sweep.smallest], sweep));
  writeRecommendation(out, sweep);
}

}  // namespace gpurr::reports
