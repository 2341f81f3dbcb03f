#include "analysis/compare/limits.h"

#include <algorithm>

#include "gpu/kernel_name.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"

namespace gpurr::inline analysis {

void Bounds::overrideWith(const Bounds& other) {
  if (other.threshold) threshold = other.threshold;
  if (other.minChange) minChange = other.minChange;
  if (other.maxTime) maxTime = other.maxTime;
  if (other.maxP99) maxP99 = other.maxP99;
  if (other.ignore) ignore = other.ignore;
  for (const auto& [resource, amount] : other.resources) resources[resource] = amount;
}

Bounds LimitFinder::boundsOf(const std::string& name, const std::string& formerName) {
  Bounds bounds;
  if (limits_.kernels.empty()) return bounds;
  std::vector<std::string> spellings = spellingsOf(name);
  if (!formerName.empty()) std::ranges::move(spellingsOf(formerName), std::back_inserter(spellings));
  for (size_t index = 0; index < limits_.kernels.size(); ++index) {
    const Limits::Rule& rule = limits_.kernels[index];
    if (std::ranges::none_of(spellings, [&](const std::string& one) { return matchesGlob(rule.pattern, one); }))
      continue;
    isUsed_[index] = true;
    bounds.overrideWith(rule.bounds);
  }
  return bounds;
}

void LimitFinder::requireEveryRuleUsed() const {
  for (size_t index = 0; index < isUsed_.size(); ++index) {
    const Limits::Rule& rule = limits_.kernels[index];
    if (isUsed_[index] || rule.bounds.ignore.value_or(false)) continue;
    throw badInput("{}: the pattern '{}' matches no kernel on either side", limits_.file, rule.pattern)
        .advising(phrase("without {}, {} lists the kernels", Option::limits, Option::all));
  }
}

std::vector<std::string> breachesOf(const Footprint& before, const Footprint& after, const Bounds& bounds,
                                    bool mayGrow) {
  std::vector<std::string> breaches;
  for (const auto& [resource, amount] : after) {
    const ResourceInfo& info = kResources[number(resource)];
    if (const auto bound = bounds.resources.find(resource); bound != bounds.resources.end()) {
      if (!isWorse(resource, amount, bound->second)) continue;
      breaches.push_back(format("{} {}, and {} is {}", info.name, formatAmount(resource, amount), info.limitKey,
                                formatAmount(resource, bound->second)));
    } else if (!mayGrow && before.contains(resource) && isWorse(resource, amount, before.at(resource))) {
      breaches.push_back(format("{} {} -> {}", info.name, formatAmount(resource, before.at(resource)),
                                formatAmount(resource, amount)));
    }
  }
  return breaches;
}

}  // namespace gpurr::inline analysis
