// The GPU that questions about device code are asked for when the caller names none.
#pragma once

#include "replayer/hardware/hardware_backend.h"
#include "support/options.h"

namespace gpurr::api {

inline Discovery thisMachinesGpu() {
  try {
    return discoverHardware();
  } catch (const Error& error) {
    throw error.advising(phrase("name a GPU, as in {}", Phrase(Option::arch, "sm_90")));
  }
}

}  // namespace gpurr::api
