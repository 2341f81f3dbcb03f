// Judges what the times of paired kernels do not show: added work, copies, host waits, overlap and the exit status.
#pragma once

#include "analysis/compare/judge.h"
#include "analysis/compare/reasons.h"

namespace gpurr::inline analysis {

// The row of the host's waits, by which a limits file names them.
constexpr const char* kHostWaitRow = "(host wait)";

struct WorkloadFindings {
  bool hasMoreHostWaits = false;
  bool hasLostOverlap = false;
  bool hasNewlyFailed = false;  // the program
  Notes doubtsAboutAll;         // these forbid any other verdict
  Notes doubtsAboutPassing;     // these only forbid a pass
};

// `result` must have its total, and a row for each of the alignment's groups, in their order. This adds breaches to
// those, and a row for the host's waits if their number changed.
WorkloadFindings judgeWorkload(const Structure& before, const Structure& after, const Alignment& alignment,
                               const Criteria& criteria, const Judge& judge, LimitFinder& limits, Comparison& result);

}  // namespace gpurr::inline analysis
