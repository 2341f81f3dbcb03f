#include "analysis/sweep/split.h"

#include "support/error.h"
#include "support/format.h"

namespace gpurr::inline analysis {
namespace {

using Split = SplitSearch::Split;

std::vector<Split> splitsToTry(const Topology& topology, const SweepRequest& request) {
  std::vector<uint32_t> sizes = request.sizes.empty() ? usualSizes(topology) : request.sizes;
  std::ranges::sort(sizes);
  const Partition whole = Partition::whole(topology);
  std::vector<Split> splits;
  for (const uint32_t size : sizes) {
    for (const std::string& layout : request.layouts) {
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

std::optional<size_t> bestOf(const std::vector<Split>& splits, std::optional<Nanoseconds> target) {
  const auto cost = [&](const Split& split) { return target ? split.shares[1].slowdown : split.worstSlowdown(); };
  std::optional<size_t> best;
  for (size_t index = 0; index < splits.size(); ++index) {
    if (splits[index].obstacle || (target && splits[index].shares[0].time > *target)) continue;
    if (!best || cost(splits[index]) < cost(splits[*best])) best = index;
  }
  return best;
}

}  // namespace

SplitSearch searchSplits(const Trace& first, const Trace& second, const Device& device, const SweepRequest& request,
                         const ReplayTogether& replay) {
  const SplitSearch::Share whole{"all", device.topology.smCount()};
  SplitSearch search{.shared = {{whole, whole}}, .splits = splitsToTry(device.topology, request)};
  if (search.splits.empty()) throw badInput("none of the sizes leaves an SM for the second trace");
  const auto tenantsOf = [&](const Split& split) {
    return std::array{Tenant{&first, requestFor(split.shares[0].partition)},
                      Tenant{&second, requestFor(split.shares[1].partition)}};
  };
  const auto measure = [&](Split& split) {
    const std::vector<TenantRuns> runs = replay(tenantsOf(split));
    for (size_t tenant = 0; tenant < runs.size(); ++tenant) {
      if (&split == &search.shared) search.alone.at(tenant) = runs[tenant].alone.meanTotal();
      SplitSearch::Share& share = split.shares.at(tenant);
      share.time = runs[tenant].together.meanTotal();
      share.slowdown = ratioOf(share.time, search.alone.at(tenant));
      search.runs.push_back(runs[tenant].together.info);
    }
  };

  measure(search.shared);
  for (Split& split : search.splits) {
    for (const Tenant& tenant : tenantsOf(split)) {
      if (const auto obstacle = obstacleTo(*tenant.trace, device, tenant.request))
        split.obstacle = format("{}: {}", tenant.trace->name, *obstacle);
    }
    if (!split.obstacle) measure(split);
  }
  if (request.target) search.target = request.target->given(search.alone[0]);
  search.best = bestOf(search.splits, search.target);
  return search;
}

}  // namespace gpurr::inline analysis
