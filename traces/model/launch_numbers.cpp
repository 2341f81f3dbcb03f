#include "traces/model/launch_numbers.h"

namespace gpurr::inline traces {

LaunchNumbers::LaunchNumbers(const Trace& trace) {
  LaunchCounter counter;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (counter.next(operation)) operations_.push_back(id);
  });
}

uint64_t LaunchNumbers::indexOf(OperationId operation) const {
  return std::ranges::lower_bound(operations_, operation) - operations_.begin();
}

}  // namespace gpurr::inline traces
