// The test kernels that talk to other GPUs, and gpurr's own that save and replace them.
#pragma once

#include "virtual_device/gpu.h"

namespace gpurr::virtual_device {

bool talksToPeers(const std::string& kernel);
// Ranks leave their data and their time of arrival as files in `network`. Nothing while a peer has yet to come.
std::optional<Nanoseconds> talkToPeers(const KernelRun& run, const std::string& network);

Nanoseconds keep(const KernelRun& run);
// Returns how long a block holds its SM.
Nanoseconds playScript(const KernelRun& run);

}  // namespace gpurr::virtual_device
