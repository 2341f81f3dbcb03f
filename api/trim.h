// Writes a smaller trace.
#pragma once

#include "api/context.h"
#include "traces/model/trim.h"

namespace gpurr::api {

struct TrimRequest {
  std::string trace;
  std::string output;
  LaunchSpan launches;
  Data data = Data::keep;
};

void trim(const TrimRequest& request, const Context& context = {});

}  // namespace gpurr::api
