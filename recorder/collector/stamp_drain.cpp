#include "recorder/collector/stamp_drain.h"

#include <algorithm>

namespace gpurr {

bool StampDrain::expect(OperationId operation, std::span<const message::Qmd> qmds) {
  for (const message::Qmd& qmd : qmds) {
    if (qmd.slot == message::StampSlot::none) continue;
    expected_.push_back({qmd.slot, &qmd == &qmds.back() ? std::optional(operation) : std::nullopt});
  }
  return !qmds.empty() && qmds.back().slot != message::StampSlot::none;
}

void StampDrain::expect(OperationId operation, message::StampSlot slot) {
  if (slot != message::StampSlot::none) expected_.push_back({slot, operation});
}

void StampDrain::collect(Completions& into) {
  std::erase_if(expected_, [&](const Expected& expected) {
    const std::optional<Nanoseconds> end = channel_.takeStamp(expected.slot);
    if (end && expected.ends) into.ends.emplace_back(*expected.ends, *end);
    return end.has_value();
  });
}

uint64_t StampDrain::stillExpected() const {
  return std::ranges::count_if(expected_, [](const Expected& expected) { return expected.ends.has_value(); });
}

}  // namespace gpurr
