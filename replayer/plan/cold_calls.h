// After a pause of the recorder's, a program's next calls come late, since the CPU's caches have gone cold meanwhile.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::inline replayer {

// How much later each such call came than the same call does elsewhere in the trace, after the same operation.
// A call that is never made warm is left out.
std::map<OperationId, Nanoseconds> delaysOfColdCalls(const Trace& trace);

}  // namespace gpurr::inline replayer
