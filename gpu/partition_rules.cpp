#include "gpu/partition_rules.h"

#include <algorithm>

#include "support/error.h"
#include "support/options.h"
#include "support/text.h"

namespace gpurr::inline gpu {
namespace {

using Level = WorkSelector::Level;

}  // namespace

Phrase asOption(const WorkSelector& selector, std::string_view partition) {
  switch (selector.level) {
    case Level::launch: return {Option::launchPartition, format("{}={}", selector.id, partition)};
    case Level::kernel: return {Option::kernelPartition, format("'{}={}'", printable(selector.glob), partition)};
    case Level::stream: return {Option::streamPartition, format("{}={}", selector.id, partition)};
    case Level::everything: break;
  }
  return {Option::partition, std::string(partition)};
}

void PartitionRules::add(Rule rule) {
  const auto levelOf = [](const Rule& one) { return one.selector.level; };
  const auto position = std::ranges::lower_bound(rules_, levelOf(rule), {}, levelOf);
  rules_.insert(position, std::move(rule));
}

void PartitionRules::add(Level level, std::string_view text) {
  if (level == Level::everything) return add({{}, PartitionSpec(text)});
  const size_t equals = text.rfind('=');
  const auto selector = WorkSelector::parse(level, equals == std::string_view::npos ? "" : text.substr(0, equals));
  if (!selector) {
    throw badInput("'{}' should be {}, then =, then a partition", printable(text),
                   level == Level::kernel ? "a pattern" : "a number");
  }
  add({*selector, PartitionSpec(text.substr(equals + 1))});
}

std::vector<size_t> PartitionRules::matching(const Work& work) const {
  std::vector<size_t> positions;
  for (size_t position = 0; position < rules_.size(); ++position) {
    if (rules_[position].selector.selects(work)) positions.push_back(position);
  }
  return positions;
}

}  // namespace gpurr::inline gpu
