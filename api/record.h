// Records a program, and opens or closes the window of a recording that is under way.
#pragma once

#include <sys/types.h>

#include "api/context.h"
#include "recorder/collector/recording.h"
#include "recorder/collector/written_trace.h"
#include "support/basics.h"

namespace gpurr::api {

struct RecordRequest {
  // Here the virtual device may also be a relative path. Naming one makes it a dry run, whatever the settings say.
  RecordingRequest recording;
  std::string timesFrom;  // for a dry run: a recording from which each launch borrows its time
  std::optional<SignalRelay> relay;
};

// For kernels that talk to other GPUs: GLOB, or GLOB=in:N,out:N,bytes:N*SIZE. Throws if it is no such rule.
void addStandIn(RecordingSettings& settings, const std::string& rule);

// The program inherits the caller's environment, descriptors and process group.
Recorded record(const RecordRequest& request, const Context& context = {});

// `process` is the one that called record(), or one of its descendants. Without it, exactly one recording must be
// waiting. A length of zero opens the window, or closes it if it is open. A flight recorder writes a trace,
// whatever the length. Returns the process that called record(), once the window is ready to open or has closed.
pid_t trigger(std::optional<pid_t> process, Nanoseconds length, const Context& context = {});
// The same, but returns once the window's traces are whole. Throws if there is none.
std::vector<WrittenTrace> triggerAndWait(std::optional<pid_t> process, Nanoseconds length, const Context& context = {});

}  // namespace gpurr::api
