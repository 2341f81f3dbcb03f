#include "gpu/partition_rules.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace gpurr::inline gpu {
namespace {

using Rule = PartitionRules::Rule;

bool selects(const Rule& rule, const PartitionRules::Work& work) {
  switch (rule.level) {
    case Rule::Level::launch: return parseUnsigned(rule.selector) == work.launchIndex;
    case Rule::Level::kernel:
      return std::ranges::any_of(work.kernelNames, [&](const auto& name) { return matchesGlob(rule.selector, name); });
    case Rule::Level::stream: return parseUnsigned(rule.selector) == number(work.stream);
    case Rule::Level::everything: break;
  }
  return true;
}

}  // namespace

std::string Rule::asFlag() const {
  switch (level) {
    case Level::launch: return format("--launch-partition {}={}", selector, partition.spelling());
    case Level::kernel: return format("--kernel-partition '{}={}'", printable(selector), partition.spelling());
    case Level::stream: return format("--stream-partition {}={}", selector, partition.spelling());
    case Level::everything: break;
  }
  return "--partition " + partition.spelling();
}

void PartitionRules::add(Rule::Level level, std::string_view text) {
  std::string_view selector;
  if (level != Rule::Level::everything) {
    const size_t equals = text.rfind('=');
    selector = equals == std::string_view::npos ? "" : text.substr(0, equals);
    const bool byName = level == Rule::Level::kernel;
    if (byName ? selector.empty() : !parseUnsigned(selector)) {
      throw badInput("'{}' should be {}, then =, then a partition", printable(text), byName ? "a pattern" : "a number");
    }
    text.remove_prefix(equals + 1);
  }
  rules_.insert(std::ranges::lower_bound(rules_, level, {}, &Rule::level),
                Rule{level, std::string(selector), PartitionSpec(text)});
}

std::vector<size_t> PartitionRules::matching(const Work& work) const {
  std::vector<size_t> positions;
  for (size_t position = 0; position < rules_.size(); ++position) {
    if (selects(rules_[position], work)) positions.push_back(position);
  }
  return positions;
}

std::string PartitionRules::describe() const {
  const auto global = std::ranges::find(rules_, Rule::Level::everything, &Rule::level);
  std::string text = global == rules_.end() ? "all" : global->partition.spelling();
  for (auto rule = std::make_reverse_iterator(global); rule != rules_.rend(); ++rule) text += " " + rule->asFlag();
  return text;
}

}  // namespace gpurr::inline gpu
