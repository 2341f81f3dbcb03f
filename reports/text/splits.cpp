#include "reports/splits.h"

#include "analysis/sweep/split_choice.h"
#include "reports/deployment.h"
#include "reports/text/sweep_wording.h"
#include "reports/text/table.h"

namespace gpurr::reports {
namespace {

using Split = SplitSearch::Split;

std::string describe(const Target& target) { return describeTarget(target.time, target.percentile); }

bool hasPercentile(const SplitSearch& search, size_t member) {
  return search.targets[member] && search.targets[member]->percentile;
}

std::vector<std::string> headingsOf(const SplitSearch& search) {
  std::vector<std::string> headings;
  for (size_t member = 0; member < search.targets.size(); ++member) {
    headings.insert(headings.end(), {member == 0 ? "first" : "second's SMs", "time"});
    if (hasPercentile(search, member)) headings.push_back(format("p{}", *search.targets[member]->percentile));
    headings.insert(headings.end(), {"slowdown", "per second"});
  }
  headings.emplace_back();
  return headings;
}

void addRow(Table& table, const Split& split, const SplitSearch& search, const std::string& label) {
  std::vector<std::string> cells;
  for (size_t member = 0; member < split.shares.size(); ++member) {
    const SplitSearch::Share& share = split.shares[member];
    const auto add = [&](const std::string& figure) { cells.push_back(split.obstacle ? "-" : figure); };
    cells.push_back(member == 0 ? share.partition : std::to_string(share.sms));
    add(formatDuration(share.time));
    if (hasPercentile(search, member)) add(formatDuration(share.judged));
    add(asFactor(share.slowdown));
    add(format("{:.1f}", share.passesPerSecond()));
  }
  std::vector<std::string> marks;
  if (!label.empty()) marks.push_back(label);
  if (search.isConfirmed && !split.obstacle) marks.emplace_back(split.isMeasured ? "measured" : "predicted");
  if (split.obstacle) marks.push_back("cannot run: " + *split.obstacle);
  if (search.hasTargets() && meetsTargets(split, search))
    marks.emplace_back(meetsTargetsSafely(split, search) ? "on target" : "on target, by less than the expected error");
  cells.push_back(joined(marks, "; "));
  table.add(std::move(cells));
}

void writeTable(Sink& out, const SplitSearch& search) {
  Table table(headingsOf(search));
  for (size_t index = 0; index < search.splits.size(); ++index)
    addRow(table, search.splits[index], search, index == search.best ? "best" : "");
  addRow(table, search.shared, search, "not split");
  for (const Split& split : search.prioritised)
    addRow(table, split, search,
           format("not split, the {} at high priority", split.favoured == 0 ? "first" : "second"));
  table.write(out);
}

std::string reasonFor(const Split& best, const SplitSearch& search) {
  const auto& [first, second] = search.targets;
  if (first && second) return "it leaves the most room below both targets";
  if (first) return format("it is fastest for the second, while the first takes {}", describe(*first));
  if (second) return format("it is fastest for the first, while the second takes {}", describe(*second));
  const Split& shared = search.shared;
  return format("neither slows by more than {}; unsplit, {}", asFactor(best.worstSlowdown()),
                shared.obstacle ? "they deadlock" : "it is " + asFactor(shared.worstSlowdown()));
}

void writeLines(Sink& out, std::string_view label, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) out.print("{:<10} {}", std::exchange(label, ""), line);
}

void writeDeployment(Sink& out, Deployment deployment) {
  if (deployment.runCommands.size() > 1) {
    deployment.runCommands.emplace_back("(two processes run side by side only under MPS)");
  } else if (deployment.hasGraphs) {
    deployment.runCommands.emplace_back("(a graph keeps the partition in which it is first launched or uploaded)");
  }
  writeLines(out, "use", deployment.runCommands);
  writeLines(out, "or in C", deployment.maskCalls);
  if (!deployment.greenContextSms) return out.print("not green  no size that a green context can have is good enough");
  const auto [first, second] = *deployment.greenContextSms;
  writeLines(out, "or green",
             {format("contexts of {} SMs for the first, and of the remaining {} for the second", first, second),
              "(the driver chooses the SMs, and a program in a smaller context may choose other kernels than these)"});
}

}  // namespace

void writeSplits(Sink& out, const api::FoundSplit& found) {
  const SplitSearch& search = found.search;
  writeBackend(out, search.runs.back(), search.device.profile.name,
               std::ranges::max_element(search.runs, {}, &RunInfo::expectedError)->expectedError);
  for (size_t member = 0; member < found.traces.size(); ++member) {
    const std::optional<Target>& target = search.targets[member];
    out.print("{:<10} {}: {} alone on the whole GPU{}", member == 0 ? "first" : "second", found.traces[member].name,
              formatDuration(search.alone[member]), target ? "; its target is " + describe(*target) : "");
  }
  out.line();
  writeTable(out, search);
  out.line();
  if (!search.best) {
    return out.print("best       no {}split {}{}", search.isConfirmed ? "measured " : "",
                     search.wasInterrupted ? "so far " : "", search.hasTargets() ? "meets every target" : "can run");
  }
  const Split& best = search.splits[*search.best];
  out.print("best       {}@{} {}@rest{}", found.traces[0].name, best.shares[0].partition, found.traces[1].name,
            search.wasInterrupted ? ", so far" : "");
  out.print("because    {}", reasonFor(best, search));
  if (search.isConfirmed) out.print("simulator  alone, it would have chosen {}", search.predictedBest.value_or("none"));
  if (search.recommended != search.best) {
    out.print("margin     an error as large as expected would miss a target; {}",
              search.recommended ? format("{} has room for that, and is used below",
                                          search.splits[*search.recommended].shares[0].partition)
                                 : "no split has room for that");
  }
  out.line();
  writeDeployment(out, deploymentOf(found, out.spelling()));
}

}  // namespace gpurr::reports
