// How a trigger reaches a recording whose window waits for one.
#pragma once

#include <sys/types.h>

#include <optional>

#include "support/file.h"

namespace gpurr::inline recorder {

// `process` is gpurr record or one of its descendants. Without it, exactly one recording must be waiting.
// A length of zero toggles the window. Returns the pid of gpurr record.
pid_t sendTrigger(std::optional<pid_t> process, Nanoseconds length);

File listenForTriggers();
// Gives nothing if the sender is another user, or sends no length. `refusal` is sent back unless it is empty.
std::optional<Nanoseconds> acceptTrigger(const File& listener, std::string_view refusal);

}  // namespace gpurr::inline recorder
