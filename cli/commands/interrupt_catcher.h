// Lets a command finish its output after Ctrl-C or SIGTERM, and then end by that signal as it otherwise would have.
#pragma once

namespace gpurr::cli {

// From now on the first such signal is only noted, and a second one ends the process. One that is ignored stays so.
void catchInterrupt();
bool wasInterrupted();
// Returns only if there was no signal.
void endIfInterrupted();

}  // namespace gpurr::cli
