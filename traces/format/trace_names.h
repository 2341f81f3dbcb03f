// The names of a recording's traces.
#pragma once

#include <optional>
#include <string>

#include "support/basics.h"

namespace gpurr::inline traces {

// "step.gpurr" for the first, then "step.2.gpurr".
std::string numberedPath(const std::string& path, uint32_t count);

struct TraceNames {
  std::string path;
  // Of a rank's trace: the name that it would have if it were no rank's, which scripts may rely on.
  std::string plain;

  // Makes `plain` a second name of the file, in place of whatever had it. Returns why not, if it cannot.
  std::optional<std::string> link() const;
};

}  // namespace gpurr::inline traces
