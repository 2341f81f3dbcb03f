#include "reports/group.h"

#include "reports/text/table.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::reports {
namespace {

std::string slowestIn(const GroupSummary& summary) {
  const auto slowest = std::ranges::find(summary.ranks, summary.slowest, &GroupSummary::Rank::rank);
  if (slowest == summary.ranks.end()) return "no rank stands out";
  return format("the others wait {} for rank {}", formatDuration(slowest->awaited), slowest->rank);
}

void writeJob(Sink& out, const GroupSummary& summary) {
  out.print("job       {}{} of {}", summary.job.empty() ? "" : summary.job + ", ", summary.ranks.size(),
            counted(summary.size, "rank"));
}

void writeTables(Sink& out, const GroupSummary& summary) {
  out.print("slowest   {}", slowestIn(summary));
  Table ranks({"rank", "partition", "total", "own work", "exchanges", "in them", "waiting", "awaited", "trace"});
  for (const GroupSummary::Rank& rank : summary.ranks) {
    ranks.add({std::to_string(rank.rank), rank.partition, formatDuration(rank.total), formatDuration(rank.ownWork),
               std::to_string(rank.exchanges), formatDuration(rank.inExchanges), formatDuration(rank.waiting),
               formatDuration(rank.awaited), rank.trace});
  }
  out.line();
  ranks.write(out);
  if (summary.collectives.empty()) return;
  Table collectives({"count", "bytes", "transfer", "waiting", "ranks", "collective"});
  for (const GroupSummary::Collective& one : summary.collectives) {
    collectives.add({std::to_string(one.count), formatSize(one.bytes), formatDuration(one.transfer),
                     formatDuration(one.waiting), std::to_string(one.ranks),
                     one.communicator != 0 ? format("{} in {:016x}", nameOf(one.kind), one.communicator)
                                           : std::string(nameOf(one.kind))});
  }
  out.line();
  collectives.write(out);
}

}  // namespace

void writeText(Sink& out, const GroupSummary& summary) {
  writeJob(out, summary);
  out.print("traces    {}", summary.isComplete() ? "complete" : "INCOMPLETE");
  for (const GroupSummary::Rank& rank : summary.ranks) {
    for (const std::string& gap : rank.gaps.describe()) out.print("missing   in rank {}: {}", rank.rank, gap);
  }
  writeTables(out, summary);
}

void writeText(Sink& out, const api::ReplayedGroup& replayed) {
  writeJob(out, replayed.summary);
  out.print("total     {} in the simulator, with the exchanges' times assumed",
            formatDuration(replayed.summary.total()));
  writeTables(out, replayed.summary);
}

void writeRanks(Sink& out, const GroupComparison& compared) {
  out.print("slowest in base  {}", slowestIn(compared.before));
  out.print("slowest in new   {}", slowestIn(compared.after));
  Table table({"rank", "own work", "new", "waiting", "new", "verdict"});
  for (size_t member = 0; member < compared.verdicts.size(); ++member) {
    const GroupSummary::Rank& before = compared.before.ranks[member];
    const GroupSummary::Rank& after = compared.after.ranks[member];
    table.add({std::to_string(after.rank), formatDuration(before.ownWork), formatDuration(after.ownWork),
               formatDuration(before.waiting), formatDuration(after.waiting),
               format("{}{}", nameOf(compared.verdicts[member]), member == compared.shown ? ", shown below" : "")});
  }
  out.line();
  table.write(out);
  out.line();
}

}  // namespace gpurr::reports
