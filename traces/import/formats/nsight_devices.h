// What an export of Nsight Systems says about GPUs, contexts and streams.
#pragma once

#include "support/database.h"
#include "traces/import/profile/events.h"

namespace gpurr::inline traces {

// `gpu` is the number by which that process knew it.
std::optional<Device> nsightDevice(const Database& database, int64_t pid, int64_t gpu);
uint32_t nsightDriverVersion(const Database& database);
// Adds kinds, priorities and the sizes of green contexts to the streams that the processes have. They are by their pid.
void describeNsightStreams(const Database& database, std::map<int64_t, ProcessEvents>& processes);

}  // namespace gpurr::inline traces
