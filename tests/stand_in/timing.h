// On the stand-in driver a kernel takes exactly the latency plus its waves, so tests can expect exact times.
#pragma once

#include "support/basics.h"

namespace gpurr::test {

constexpr Nanoseconds kStandInLatency{2000};
constexpr Nanoseconds kStandInWave{1000};

}  // namespace gpurr::test
