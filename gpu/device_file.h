// GPUs that are described by a file, in the JSON that `gpurr device` prints. Those in devices/ are built in.
#pragma once

#include <optional>

#include "gpu/topology.h"

namespace gpurr::inline gpu {

// A built-in GPU such as "h100", or else a file. A relative path starts at `folder`, if that is given.
Device loadDevice(const std::string& nameOrPath, const std::string& folder = {});

// The file that loadDevice() would read; empty for a built-in GPU.
std::string deviceFileOf(const std::string& nameOrPath, const std::string& folder = {});

std::vector<std::string> builtInDeviceNames();
// The built-in GPU that was measured on a card of this name and size, if there is one.
std::optional<Device> builtInDeviceLike(const Profile& profile);

}  // namespace gpurr::inline gpu
