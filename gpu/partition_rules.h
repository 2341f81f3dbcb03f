// Which partition each piece of work gets, when several were asked for at different levels.
#pragma once

#include <string_view>
#include <vector>

#include "gpu/partition_spec.h"
#include "gpu/work_selector.h"

namespace gpurr::inline gpu {

// The option that gives such a rule, with its value.
Phrase asOption(const WorkSelector& selector, std::string_view partition);

class PartitionRules {
 public:
  struct Rule {
    using Level = WorkSelector::Level;

    WorkSelector selector;
    PartitionSpec partition;

    Phrase asOption() const { return gpu::asOption(selector, partition.spelling()); }
    bool operator==(const Rule&) const = default;
  };
  using Work = WorkSelector::Work;

  // Within a level, the rule that was added last wins.
  void add(Rule rule);
  // `text` is P for Level::everything and SELECTOR=P for the others.
  void add(Rule::Level level, std::string_view text);

  // Positions in rules() of those that select `work`, the winner first.
  std::vector<size_t> matching(const Work& work) const;
  const std::vector<Rule>& rules() const { return rules_; }
  bool operator==(const PartitionRules&) const = default;

 private:
  std::vector<Rule> rules_;  // strongest first
};

}  // namespace gpurr::inline gpu
