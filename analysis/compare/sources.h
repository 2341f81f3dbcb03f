// Says where in a script some work comes from.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::inline analysis {

// An edit moves every line below it. Gives the new name of each source of `before` whose module, file and operation
// have as many lines in `after`.
std::map<std::string, std::string> movedSources(const Trace& before, const Trace& after);

class SourceFinder {
 public:
  explicit SourceFinder(const Trace& trace) : trace_(trace) {}

  // Names the one or two lines that issued more than half of the work, as in "layers.*.mlp, model.py:41, linear".
  // Empty if there are no such lines.
  std::string of(const std::vector<OperationId>& work);

 private:
  const Trace& trace_;
  std::vector<const Range*> ranges_;  // by operation
};

}  // namespace gpurr::inline analysis
