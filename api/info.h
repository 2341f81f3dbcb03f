// Summarises a trace.
#pragma once

#include "analysis/summary/summary.h"

namespace gpurr::api {

// Checks every byte of the file. What is damaged or missing is listed in the summary's gaps.
inline Summary info(const std::string& path) { return summarize(File::openToRead(path)); }

}  // namespace gpurr::api
