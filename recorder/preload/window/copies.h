// What the program's copies and those of graphs have in common.
#pragma once

#include "recorder/preload/window/host_side.h"

namespace gpurr::inline recorder {

// Fills in the spaces. Nothing for a copy that moves no bytes, or none to or from the GPU; nor for one that involves
// another GPU or context, which marks the trace. `isGraphMemory` knows device memory that the driver does not know yet.
std::optional<Copy> recordable(Copy copy, Process& process, const Window& window,
                               const std::function<bool(DeviceAddress)>& isGraphMemory = {});

// With one callback, however many they are.
void takeAllInStreamOrder(std::vector<HostSide> hostSides, const Driver& driver, CUstream stream);

}  // namespace gpurr::inline recorder
