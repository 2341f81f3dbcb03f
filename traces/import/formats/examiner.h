// Reads a configuration of cuda_scheduling_examiner, whose benchmarks spin for stated times.
#pragma once

#include "support/json_value.h"
#include "traces/import/import.h"

namespace gpurr::inline traces {

Imported traceOfExaminer(const JsonValue& root, const ImportOptions& options);

}  // namespace gpurr::inline traces
