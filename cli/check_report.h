// What `gpurr check` prints about one file.
#pragma once

#include "cli/json.h"
#include "fatbin/file_verdict.h"

namespace gpurr::cli {

void printVerdictLine(const std::string& path, const fatbin::FileVerdict& verdict);
// The line, the remedy, and the kernels from the worst on.
void printVerdictInFull(const std::string& path, const fatbin::FileVerdict& verdict, size_t mostKernels);

Json jsonOf(const std::string& path, const fatbin::FileVerdict& verdict, bool withKernels);

}  // namespace gpurr::cli
