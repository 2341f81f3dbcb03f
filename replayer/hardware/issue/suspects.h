// Tells which launches may have caused a fault. The driver does not say, and it ends all that were running.
#pragma once

#include "replayer/fault.h"
#include "replayer/hardware/issue/markers.h"

namespace gpurr::inline replayer {

// The batch's steps before `completed` were seen to end, and those from `issued` on never reached the driver.
std::vector<Fault::Suspect> suspectsAmong(const Plan& plan, const Batch& batch, const Markers& markers,
                                          size_t completed, size_t issued);

}  // namespace gpurr::inline replayer
