// The options of the commands that replay: where it runs, and how strictly it is judged.
#pragma once

#include "api/backends.h"
#include "api/outcome.h"
#include "cli/command.h"

namespace gpurr::cli {

// --repeat, --watchdog and --mechanism.
std::vector<Syntax::Option> hardwareOptions(HardwareOptions& hardware);
// Those, after --backend and --device.
std::vector<Syntax::Option> backendOptions(api::BackendChoice& choice);

Syntax::Flag widenFlag(bool& widens);
Syntax::Flag strictReplayFlag(bool& isStrict);
// A finding's status wins over that of --strict. Says why where --strict decides.
int statusOf(const api::Outcome& outcome, bool isStrict);

}  // namespace gpurr::cli
