// Reads the SQLite export of Nsight Systems. Tables and columns come and go between versions, so all go by name.
#pragma once

#include "traces/import/import.h"

namespace gpurr::inline traces {

Imported importNsightExport(const File& file, const ImportOptions& options);

}  // namespace gpurr::inline traces
