// Makes a trace of a profile or of a scenario. docs/import.md lists the formats.
#pragma once

#include "api/context.h"
#include "traces/model/trace.h"

namespace gpurr::api {

struct ImportRequest {
  std::string file;
  std::string output;                  // if empty, the trace is only returned
  std::string device;                  // a built-in GPU or a device file, in place of the GPU that the file names
  std::optional<int64_t> gpu;          // which of a profile's GPUs; the default is the busiest
  std::optional<std::string> process;  // and which of its processes: a pid, or the rank of a merged profile
};

Trace importFile(const ImportRequest& request, const Context& context = {});

}  // namespace gpurr::api
