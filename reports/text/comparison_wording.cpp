#include "reports/text/comparison_wording.h"

#include "gpu/kernel_name.h"
#include "reports/text/table.h"
#include "support/format.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::reports {
namespace {

using Row = Comparison::Row;
using Cells = std::vector<std::string>;

std::string changing(const std::string& before, const std::string& after) {
  return before == after ? after : format("{} -> {}", before, after);
}

std::string shown(Nanoseconds time) { return time.count() > 0 ? formatDuration(time) : "-"; }

std::string markOf(const Row& row) {
  if (!row.isJudged || row.verdict == Verdict::same) return "";
  return row.verdict == Verdict::inconclusive ? "unsure" : std::string(nameOf(row.verdict));
}

Cells timeCells(const Row& row) {
  const Nanoseconds before = row.before.time;
  const Nanoseconds after = row.after.time;
  const bool hasRatio = before.count() > 0 && after.count() > 0;
  const double margin = row.shift ? (row.shift->high - row.shift->low) / 2 : 0;
  return {shown(before), shown(after), (after >= before ? "+" : "") + formatDuration(after - before),
          hasRatio ? format("{:.2f}x", static_cast<double>(after.count()) / static_cast<double>(before.count())) : "-",
          margin > 0 ? format("{:.1f}%", 100 * margin) : ""};
}

constexpr std::array kListedResources = {Resource::registers, Resource::spillBytes, Resource::sharedBytes,
                                         Resource::occupancy};

Cells resourceCells(const Row& row) {
  Cells cells;
  for (const Resource resource : kListedResources) {
    const auto amount = [&](const Comparison::Share& share) {
      return share.footprint.contains(resource) ? formatAmount(resource, share.footprint.at(resource)) : "-";
    };
    cells.push_back(changing(amount(row.before), amount(row.after)));
  }
  return cells;
}

Listing::Line lineFor(const Comparison& result, const Row& row, std::string name) {
  Cells cells = result.judgesTimes ? timeCells(row) : resourceCells(row);
  cells.push_back(changing(std::to_string(row.before.count), std::to_string(row.after.count)));
  cells.push_back(markOf(row));
  cells.push_back(std::move(name));
  return {&row, std::move(cells)};
}

Listing listingOf(const Comparison& result, const std::vector<Row>& rows, const std::string& what, size_t mostRows) {
  Listing listing{result.judgesTimes ? Cells{"base", "new", "change", "ratio", "+/-"}
                                     : Cells{"registers", "spills", "shared", "occupancy"}};
  listing.headings.insert(listing.headings.end(), {"count", "", what});
  Table names({});
  for (const Row& row : rows) {
    if (listing.lines.size() >= mostRows) break;
    listing.lines.push_back(lineFor(result, row, &rows == &result.kernels ? names.nameOfKernel(row.name) : row.name));
  }
  listing.leftOut = rows.size() - listing.lines.size();
  return listing;
}

std::vector<Listing::Line> linesOfWhole(const Comparison& result) {
  if (!result.judgesTimes) return {lineFor(result, result.whole, "TOTAL")};
  const auto plain = [](Nanoseconds before, Nanoseconds after, const char* name) {
    Cells cells = timeCells({.before = {.time = before}, .after = {.time = after}});
    cells.insert(cells.end(), {"", "", name});
    return Listing::Line{nullptr, std::move(cells)};
  };
  constexpr const char* kTotal = "TOTAL, first start to last end";
  if (result.judgesWork) {
    return {plain(result.before.total, result.after.total, kTotal),
            lineFor(result, result.whole, "WORK, all durations added up")};
  }
  std::vector<Listing::Line> lines = {lineFor(result, result.whole, kTotal)};
  const Tail& before = result.before.tail;
  const Tail& after = result.after.tail;
  const bool differ = before.p99 != before.largest || after.p99 != after.largest;
  if (differ) lines.push_back(plain(before.p99, after.p99, "  its p99"));
  if (result.before.repetitions > 1 || result.after.repetitions > 1)
    lines.push_back(
        plain(before.largest, after.largest, differ ? "  the largest seen" : "  its p99, and the largest seen"));
  return lines;
}

}  // namespace

std::string describe(const Comparison::Side& side) {
  if (!side.run) return format("{}: for {}", side.trace, side.gpu);
  return format("{}: {}, partition {}, {}{}{}", side.trace, nameOf(side.run->origin), side.run->partition, side.gpu,
                side.runIndex ? format(", run {}", *side.runIndex) : "",
                side.repetitions > 1 ? format(", median of {}", side.repetitions) : "");
}

std::string describeVerdict(const Comparison& result) {
  if (!result.whole.shift) return format("{} (no times were judged)", nameOf(result.verdict));
  const bool isByPart = fails(result.verdict) && result.whole.verdict != Verdict::slower;
  return format("{} ({}{:+.1f}%, threshold {:g}%)", nameOf(result.verdict), isByPart ? "the total moved " : "",
                100 * result.whole.shift->change, 100 * result.threshold);
}

std::string describeEdits(const Comparison& result) {
  const Comparison::Edits& edits = result.edits;
  std::vector<std::string> parts = {format("{} paired", edits.paired)};
  for (const auto& [count, what] :
       {std::pair(edits.renamed, "of them renamed"), std::pair(edits.moved, "of them moved"),
        std::pair(edits.added, "added"), std::pair(edits.removed, "removed")}) {
    if (count > 0) parts.push_back(format("{} {}", count, what));
  }
  return parts.size() > 1 ? joined(parts) : "";
}

std::string describe(const Comparison::Shift& shift) {
  const std::string change = format("{:+.1f}%", 100 * shift.change);
  return shift.low == shift.high ? change
                                 : format("{} ({:+.1f}% to {:+.1f}%)", change, 100 * shift.low, 100 * shift.high);
}

std::vector<std::string> describeCauses(const Comparison& result) {
  std::vector<std::string> lines;
  for (const Comparison::Cause& cause : result.causes) {
    std::vector<std::string> details;
    if (cause.time != Nanoseconds()) {
      details.push_back(format("{}{}, {:+.1f}% of the time", cause.time > Nanoseconds() ? "+" : "",
                               formatDuration(cause.time), 100 * cause.share));
    }
    if (!cause.range.empty()) details.push_back("in NVTX range " + cause.range);
    if (!cause.source.empty()) details.push_back("from " + cause.source);
    lines.push_back(details.empty() ? cause.text : format("{} ({})", cause.text, joined(details)));
  }
  return lines;
}

std::vector<std::string> explanationOf(const Row& row) {
  std::vector<std::string> parts;
  if (row.before.count == 0 && row.after.count > 0) parts.emplace_back("added");
  if (row.before.count > 0 && row.after.count == 0) parts.emplace_back("removed");
  if (!row.formerName.empty()) parts.push_back("was " + shortName(row.formerName));
  for (const Reason& reason : row.reasons) {
    const bool isOfSome = reason.launches > 0 && reason.launches < row.after.count;
    parts.push_back(reason.describe() + (isOfSome ? format(" in {} of {}", reason.launches, row.after.count) : ""));
  }
  return parts;
}

std::vector<std::string> failuresOf(const Row& row) {
  std::vector<std::string> failures = row.breaches;
  if (row.verdict == Verdict::slower && row.shift)
    failures.insert(failures.begin(), "slower by " + describe(*row.shift));
  return failures;
}

std::vector<std::string> groundsOf(const Comparison& result, size_t mostRows, Spelling spelling) {
  std::vector<std::string> grounds = textsOf(result.doubts, spelling);
  if (!fails(result.verdict)) return grounds;
  size_t failing = 0;
  const auto add = [&](const Row& row, const std::string& name) {
    if (row.failsComparison() && ++failing <= mostRows) grounds.push_back(name + ": " + joined(failuresOf(row), "; "));
  };
  add(result.whole, "the total");
  for (const Row& row : result.kernels) add(row, shortName(row.name));
  for (const auto* rows : {&result.streams, &result.ranges}) {
    for (const Row& row : *rows) add(row, row.name);
  }
  if (failing > mostRows) grounds.push_back(format("{} more fail too", failing - mostRows));
  return grounds;
}

std::vector<Listing> listingsOf(const Comparison& result, size_t mostRows) {
  std::vector<Listing> listings;
  const Grouping grouping = result.judgesTimes ? result.grouping : Grouping::kernel;
  if (grouping == Grouping::kernel) listings.push_back(listingOf(result, result.kernels, "what", mostRows));
  if (grouping == Grouping::stream) listings.push_back(listingOf(result, result.streams, "what", mostRows));
  if (grouping != Grouping::stream && result.judgesTimes && !result.ranges.empty())
    listings.push_back(listingOf(result, result.ranges, "NVTX range", mostRows));
  const std::vector<Listing::Line> whole = linesOfWhole(result);
  listings.front().lines.insert(listings.front().lines.begin(), whole.begin(), whole.end());
  return listings;
}

}  // namespace gpurr::reports
