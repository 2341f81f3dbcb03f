#include "analysis/sweep/curves.h"

#include <set>

namespace gpurr::inline analysis {
namespace {

bool hasOnePartition(const Measured& one) { return one.run.typical() != nullptr && one.run.info.grants.size() <= 1; }

bool areAlike(const Measured& one, const Measured& other) {
  const auto isTimed = [](const std::optional<Interval>& interval) { return interval.has_value(); };
  return one.run.info.origin == other.run.info.origin && one.device().profile.name == other.device().profile.name &&
         one.run.info.conditions.isPaced == other.run.info.conditions.isPaced &&
         one.trace.functions == other.trace.functions &&
         std::ranges::equal(one.run.typical()->intervals(), other.run.typical()->intervals(), {}, isTimed, isTimed);
}

}  // namespace

std::optional<Curve> curveAmong(const std::vector<Measured>& runs) {
  constexpr size_t kFewestSizes = 3;
  if (runs.empty() || !hasOnePartition(runs.back())) return std::nullopt;
  // The latest run of a partition stands for it.
  std::map<std::pair<uint32_t, std::string>, const Measured*> bySize;
  std::set<uint32_t> sizes;
  for (const Measured& one : runs) {
    if (!hasOnePartition(one) || !areAlike(one, runs.back())) continue;
    bySize[{one.smCount(), one.run.info.partition}] = &one;
    sizes.insert(one.smCount());
  }
  if (sizes.size() < kFewestSizes) return std::nullopt;

  Curve curve;
  std::vector<ScalingPoint> points;
  for (const auto& [size, one] : bySize) {
    curve.runs.push_back(*one);
    points.push_back({size.first, one->run.typical()->total()});
  }
  curve.knee = kneeOf(points);
  return curve;
}

}  // namespace gpurr::inline analysis
