// What the reports of a sweep of one member and of two have in common.
#pragma once

#include "support/sink.h"
#include "support/text.h"
#include "support/units.h"
#include "traces/model/run.h"

namespace gpurr::reports {

inline std::string asFactor(double ratio) { return format("{:.2f}x", ratio); }
inline std::string asPercent(double part) { return format("{:.0f}%", 100 * part); }

// "5.00 ms or less at p99".
inline std::string describeTarget(Nanoseconds time, std::optional<double> percentile) {
  return format("{} or less{}", formatDuration(time), percentile ? format(" at p{}", *percentile) : "");
}

inline void writeBackend(Sink& out, const RunInfo& info, const std::string& gpu, double largestError) {
  out.print("backend    {}, {}{}", nameOf(info.origin), gpu,
            largestError > 0 ? "; expect errors of up to " + asPercent(largestError) : "");
}

}  // namespace gpurr::reports
