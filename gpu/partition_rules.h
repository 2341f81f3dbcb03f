// Which partition each piece of work gets, when several were asked for at different levels.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/partition_spec.h"

namespace gpurr::inline gpu {

class PartitionRules {
 public:
  struct Rule {
    enum class Level : uint8_t { launch, kernel, stream, everything } level;  // the first beats the others
    std::string selector;                                                     // a launch index, a glob or a stream id
    PartitionSpec partition;

    std::string asFlag() const;
  };

  // `text` is P for Level::everything and SELECTOR=P for the others. Within a level, the last rule wins.
  void add(Rule::Level level, std::string_view text);

  // Copies and fills have no launch index and no kernel name.
  struct Work {
    StreamId stream{};
    std::optional<uint64_t> launchIndex;
    std::span<const std::string> kernelNames;  // every spelling that a glob may match
  };
  // Positions in rules() of those that select `work`, the winner first.
  std::vector<size_t> matching(const Work& work) const;

  const std::vector<Rule>& rules() const { return rules_; }
  // "all", "50%" or "50% --kernel-partition 'gemm*=all'".
  std::string describe() const;

 private:
  std::vector<Rule> rules_;  // strongest first
};

}  // namespace gpurr::inline gpu
