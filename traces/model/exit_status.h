// Whether the recorded program failed. A trace keeps that as a note of its first run.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::inline traces {

std::optional<Diagnostic> failureOfProgram(const RunInfo& run);
std::optional<Diagnostic> failureOfProgram(const Trace& trace);

// Copies a trace with that note added. The status is known only after the trace was finished.
void copyWithExitStatus(File from, int status, File to);

}  // namespace gpurr::inline traces
