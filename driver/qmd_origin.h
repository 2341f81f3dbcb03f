// What the driver's callback says of a QMD, besides its bytes.
#pragma once

#include <optional>

#include "driver/qmd_subscription.h"

namespace gpurr::inline driver {

// Only within a handler.
const qmd_callback::Arguments& originOfQmd();
// Nothing unless the subscription follows streams, and the QMD is of a kernel or a graph.
std::optional<CUstream> streamOfQmd();

}  // namespace gpurr::inline driver
