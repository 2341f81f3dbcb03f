#include "analysis/sweep/split.h"

#include "analysis/sweep/predictions.h"
#include "support/error.h"
#include "support/format.h"

namespace gpurr::inline analysis {
namespace {

using Split = SplitSearch::Split;

std::vector<Split> splitsToTry(const Topology& topology, const SweepOptions& options) {
  std::vector<uint32_t> sizes = options.sizes.empty() ? usualSizes(topology) : options.sizes;
  std::ranges::sort(sizes);
  const Partition whole = Partition::whole(topology);
  std::vector<Split> splits;
  for (const uint32_t size : sizes) {
    for (const std::string& layout : options.layouts) {
      const Partition taken = PartitionSpec(format("{}/{}", size, layout)).resolve(topology);
      const std::string spelling = format("{}/{}", taken.smCount(), layout);
      const auto isKnown = [&](const Split& split) { return split.shares[0].partition == spelling; };
      if (taken.isWhole() || std::ranges::any_of(splits, isKnown)) continue;
      std::vector<SmId> rest;
      std::ranges::set_difference(whole.sms(), taken.sms(), std::back_inserter(rest));
      splits.push_back({{{{spelling, taken.smCount()}, {"sm:" + formatSms(rest), whole.smCount() - taken.smCount()}}}});
    }
  }
  return splits;
}

std::optional<size_t> bestOf(const std::vector<Split>& splits, std::optional<Nanoseconds> target, bool allowsForError) {
  const auto cost = [&](const Split& split) { return target ? split.shares[1].slowdown : split.worstSlowdown(); };
  std::optional<size_t> best;
  for (size_t index = 0; index < splits.size(); ++index) {
    const SplitSearch::Share& first = splits[index].shares[0];
    if (splits[index].obstacle || (target && !meets(*target, first.time, allowsForError ? first.expectedError : 0)))
      continue;
    if (!best || cost(splits[index]) < cost(splits[*best])) best = index;
  }
  return best;
}

Setting settingFor(const Split& split) { return Setting::of({split.shares[0].partition, split.shares[1].partition}); }

void measure(LoadedJob& job, Split& split, SplitSearch& search) {
  const Result result =
      runUnlessItDeadlocks(job, settingFor(split), search.runs.empty() ? nullptr : search.runs.data(), split.obstacle);
  if (split.obstacle) return;
  addNew(search.diagnostics, result.diagnostics);
  for (size_t member = 0; member < split.shares.size(); ++member) {
    const auto& [alone, together] = result.byMember.at(member);
    if (&split == &search.shared) search.alone.at(member) = alone.meanTotal();
    SplitSearch::Share& share = split.shares.at(member);
    share.time = together.meanTotal();
    share.slowdown = ratioOf(share.time, search.alone.at(member));
    share.expectedError = together.info.expectedError;
    dropNotesAboutPartition(search.runs.emplace_back(together.info));
  }
}

}  // namespace

SplitSearch searchSplits(LoadedJob& job, const SweepOptions& options) {
  if (job.job().protocol != Protocol::sideBySide || job.job().members.size() != 2)
    throw badInput("a search for a split is of two traces that run side by side");
  const Topology topology = job.device().topology;
  const SplitSearch::Share whole{"all", topology.smCount()};
  SplitSearch search{.shared = {{whole, whole}}, .splits = splitsToTry(topology, options)};
  if (search.splits.empty()) throw badInput("none of the sizes leaves an SM for the second trace");

  std::vector<Setting> settings = {settingFor(search.shared)};
  for (Split& split : search.splits) {
    split.obstacle = job.obstacle(settingFor(split));
    if (!split.obstacle) settings.push_back(settingFor(split));
  }
  job.prepare(settings);
  measure(job, search.shared, search);
  for (Split& split : search.splits) {
    if (!split.obstacle) measure(job, split, search);
  }
  if (options.target) search.target = options.target->given(search.alone[0]);
  search.best = bestOf(search.splits, search.target, false);
  search.recommended = bestOf(search.splits, search.target, true);
  return search;
}

}  // namespace gpurr::inline analysis
