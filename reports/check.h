// The report of `check`.
#pragma once

#include "api/check.h"
#include "support/sink.h"

namespace gpurr::reports {

// Files that were named get a list of their kernels. With `listsKernels` all files do, and the lists are not cut short.
void writeText(Sink& out, const api::CheckResult& result, bool listsKernels);
void writeJson(Sink& out, const api::CheckResult& result, bool listsKernels);

}  // namespace gpurr::reports
