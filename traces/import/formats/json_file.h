// Reads a JSON file once, and finds out from its keys which format it has.
#pragma once

#include "traces/import/import.h"

namespace gpurr::inline traces {

Imported importJson(const File& file, const ImportOptions& options);

}  // namespace gpurr::inline traces
