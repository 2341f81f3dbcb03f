#include "recorder/collector/timestamp_drain.h"

#include <algorithm>

namespace gpurr::inline recorder {

bool TimestampDrain::expect(OperationId operation, std::span<const message::Qmd> qmds) {
  for (const message::Qmd& qmd : qmds) {
    if (qmd.slot == message::TimestampSlot::none) continue;
    expected_.push_back({qmd.slot, &qmd == &qmds.back() ? std::optional(operation) : std::nullopt});
  }
  return !qmds.empty() && qmds.back().slot != message::TimestampSlot::none;
}

void TimestampDrain::expect(OperationId operation, message::TimestampSlot slot) {
  if (slot != message::TimestampSlot::none) expected_.push_back({slot, operation});
}

void TimestampDrain::collect(Completions& into, const Take& take) {
  std::erase_if(expected_, [&](const Expected& expected) {
    const std::optional<Nanoseconds> end = take(expected.slot);
    if (end && expected.ends) into.ends.emplace_back(*expected.ends, *end);
    return end.has_value();
  });
}

uint64_t TimestampDrain::stillExpected() const {
  return std::ranges::count_if(expected_, [](const Expected& expected) { return expected.ends.has_value(); });
}

}  // namespace gpurr::inline recorder
