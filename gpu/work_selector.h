// Which work a partition rule is for.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "gpu/ids.h"

namespace gpurr::inline gpu {

struct WorkSelector {
  enum class Level : uint8_t { launch, kernel, stream, everything };  // an earlier one beats the later ones

  // Copies and fills have no launch index and no kernel name.
  struct Work {
    StreamId stream{};
    std::optional<uint64_t> launchIndex;
    std::span<const std::string> kernelNames;  // every spelling that a glob may match
  };

  Level level = Level::everything;
  uint64_t id = 0;   // a launch's index, or a stream's id
  std::string glob;  // for kernels

  // From a number or a glob. Nothing if the level needs something else.
  static std::optional<WorkSelector> parse(Level level, std::string_view text);

  bool isNarrow() const { return level != Level::everything; }
  bool selects(const Work& work) const;
  bool operator==(const WorkSelector&) const = default;
};

}  // namespace gpurr::inline gpu
