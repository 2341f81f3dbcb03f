// How `gpurr trigger` reaches a `gpurr record --window signal`.
#pragma once

#include <sys/types.h>

#include <optional>

#include "support/file.h"

namespace gpurr {

// `process` is gpurr record or one of its descendants; without it, there must be exactly one such recording.
// A length of zero toggles the window. Returns the pid of gpurr record.
pid_t sendTrigger(std::optional<pid_t> process, Nanoseconds length);

File listenForTriggers();
// Nothing if the caller is another user, or says nothing sensible. `refusal` is sent back unless it is empty.
std::optional<Nanoseconds> acceptTrigger(const File& listener, std::string_view refusal);

}  // namespace gpurr
