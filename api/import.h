// Makes a trace of a PyTorch profile or of a scenario file.
#pragma once

#include "api/context.h"
#include "traces/model/trace.h"

namespace gpurr::api {

struct ImportRequest {
  std::string file;
  std::string output;          // if empty, the trace is only returned
  std::string device;          // a built-in GPU or a device file, in place of the GPU that the file names
  std::optional<int64_t> gpu;  // which of a profile's GPUs; the default is the busiest
};

Trace importFile(const ImportRequest& request, const Context& context = {});

}  // namespace gpurr::api
