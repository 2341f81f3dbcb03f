// What the driver's callback says of a QMD, besides its bytes.
#pragma once

#include "driver/qmd_subscription.h"

namespace gpurr::inline driver {

// Only within a handler.
const qmd_callback::Arguments& originOfQmd();

}  // namespace gpurr::inline driver
