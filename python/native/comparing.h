#pragma once

#include "analysis/compare/comparison.h"
#include "python/native/call.h"

namespace gpurr::python {

Reports reportsOf(const Comparison& comparison);

}  // namespace gpurr::python
