#include "recorder/collector/trigger_desk.h"

#include <algorithm>
#include <filesystem>

namespace gpurr::inline recorder {

TriggerDesk::TriggerDesk(Session& session) : session_(session) {
  if (session.request().settings.window.takesTriggers()) listener_ = listenForTriggers();
}

void TriggerDesk::accept(bool usesCuda) {
  std::optional<IncomingTrigger> trigger = acceptTrigger(listener_, [&](Nanoseconds length) {
    if (length > Nanoseconds(0) && session_.request().settings.window.kind == WindowRule::Kind::last)
      return "a flight recorder writes the time that has passed, so its trigger takes no length";
    return usesCuda ? "" : "the program is not using CUDA yet";
  });
  if (!trigger) return;
  const std::scoped_lock lock(mutex_);
  session_.trigger(trigger->length);
  waiting_.push_back({std::move(*trigger), session_.lastTrigger().count});
}

bool TriggerDesk::hasWaiting() {
  const std::scoped_lock lock(mutex_);
  return !waiting_.empty();
}

void TriggerDesk::noteWritten(uint32_t count, const WrittenTrace& trace) {
  const std::scoped_lock lock(mutex_);
  for (Waiting& waiting : waiting_) {
    // The sender may be in another folder.
    if (waiting.count <= count) waiting.traces.emplace_back(trace).path = std::filesystem::absolute(trace.path);
  }
}

void TriggerDesk::answerWaiting(std::span<const TriggerProgress* const> processes) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(waiting_, [&](const Waiting& waiting) {
    const bool isDone = std::ranges::all_of(processes, [&](const TriggerProgress* progress) {
      return (waiting.trigger.waitsForTraces ? progress->written : progress->carriedOut) >= waiting.count;
    });
    if (isDone) answerTrigger(waiting.trigger, {waiting.traces, session_.problemsSinceTrigger()});
    return isDone;
  });
}

}  // namespace gpurr::inline recorder
