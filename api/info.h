// Summarises a trace.
#pragma once

#include "analysis/summary/summary.h"
#include "api/files.h"

namespace gpurr::api {

// Checks every byte of the file. What is damaged or missing is listed in the summary's gaps.
inline Summary info(const std::string& path, const Context& context = {}) {
  return summarize(openAsTrace(path, context));
}

}  // namespace gpurr::api
