// How a trigger reaches a recording whose window waits for one.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "recorder/collector/written_trace.h"
#include "support/file.h"
#include "support/phrase.h"

namespace gpurr::inline recorder {

struct TriggerOutcome {
  std::vector<WrittenTrace> traces;
  std::vector<Phrase> problems;  // that the recording has told of since
  pid_t recorder = 0;            // gpurr record
};

// `process` is gpurr record or one of its descendants. Without it, exactly one recording must be waiting.
// A length of zero toggles the window. Returns once the window is ready to open or has closed, or else once its traces
// are whole.
TriggerOutcome sendTrigger(std::optional<pid_t> process, Nanoseconds length, bool waitsForTraces);

struct IncomingTrigger {
  File socket;
  Nanoseconds length{};
  bool waitsForTraces = false;
};

File listenForTriggers();
// Gives nothing if the sender is another user, or sends no length, or `refuse` has a reason to send back.
using Refusal = std::function<std::string_view(Nanoseconds length)>;
std::optional<IncomingTrigger> acceptTrigger(const File& listener, const Refusal& refuse);
void answerTrigger(const IncomingTrigger& trigger, const TriggerOutcome& outcome);

}  // namespace gpurr::inline recorder
