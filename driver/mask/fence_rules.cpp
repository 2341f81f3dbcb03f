#include "driver/mask/fence_rules.h"

#include <algorithm>

#include "gpu/kernel_name.h"
#include "support/text.h"

namespace gpurr {

using Kind = Fence::Rule::Kind;

template <class Matches>
std::optional<size_t> FenceRules::lastRule(Kind kind, const Matches& matches) const {
  for (size_t index = fence_.rules.size(); index-- > 0;) {
    if (fence_.rules[index].kind == kind && matches(fence_.rules[index].glob)) return index;
  }
  return std::nullopt;
}

std::optional<size_t> FenceRules::ruleForKernel(const char* symbol) {
  if (const auto known = ruleOfKernel_.find(symbol); known != ruleOfKernel_.end()) return known->second;
  const std::vector<std::string> names = spellingsOf(symbol);
  const auto matches = [&](const std::string& glob) {
    return std::ranges::any_of(names, [&](const std::string& name) { return matchesGlob(glob, name); });
  };
  return ruleOfKernel_[symbol] = lastRule(Kind::kernel, matches);
}

const TpcMask& FenceRules::maskFor(const Launch& launch) {
  std::optional<size_t> rule;
  if (launch.kernel != nullptr) rule = ruleForKernel(launch.kernel);
  if (!rule && launch.range != nullptr)
    rule = lastRule(Kind::range, [&](const std::string& glob) { return glob == *launch.range; });
  if (!rule && launch.stream)
    rule = lastRule(Kind::stream, [&](const std::string& glob) { return parseUnsigned(glob) == launch.stream; });
  if (!rule) return fence_.mask;
  isUsed_[*rule] = true;
  return fence_.rules[*rule].mask;
}

std::vector<std::string> FenceRules::unusedRules() const {
  constexpr std::array kNames = {"stream", "NVTX range", "kernel"};
  std::vector<std::string> unused;
  for (size_t index = 0; index < isUsed_.size(); ++index) {
    const Fence::Rule& rule = fence_.rules[index];
    if (!isUsed_[index]) unused.push_back(format("{} '{}'", kNames.at(number(rule.kind)), printable(rule.glob)));
  }
  return unused;
}

}  // namespace gpurr
