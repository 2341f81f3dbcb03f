#include "gpu/work_selector.h"

#include <algorithm>

#include "support/text.h"

namespace gpurr::inline gpu {

std::optional<WorkSelector> WorkSelector::parse(Level level, std::string_view text) {
  if (level == Level::everything) return WorkSelector();
  if (level == Level::kernel)
    return text.empty() ? std::nullopt : std::optional(WorkSelector{level, 0, std::string(text)});
  const std::optional<uint64_t> parsed = parseUnsigned(text);
  return parsed ? std::optional(WorkSelector{level, *parsed}) : std::nullopt;
}

bool WorkSelector::selects(const Work& work) const {
  switch (level) {
    case Level::launch: return work.launchIndex == id;
    case Level::kernel:
      return std::ranges::any_of(work.kernelNames, [&](const std::string& name) { return matchesGlob(glob, name); });
    case Level::stream: return number(work.stream) == id;
    case Level::everything: break;
  }
  return true;
}

}  // namespace gpurr::inline gpu
