#include "analysis/sweep/predictions.h"

#include <cmath>

#include "support/diagnostics.h"

namespace gpurr::inline analysis {

double errorAgainst(const Target& target, double error, double errorOnWholeGpu) {
  if (!target.factor) return error;
  return std::sqrt(std::max(0.0, error * error - errorOnWholeGpu * errorOnWholeGpu));
}

bool meets(Nanoseconds target, Nanoseconds time, double error) {
  return static_cast<double>(time.count()) <= (1 - error) * static_cast<double>(target.count());
}

void dropNotesAboutPartition(RunInfo& run) {
  std::erase_if(run.notes, [](const Diagnostic& note) {
    return note.code() == DiagnosticCode::tilesMayBeFixed || note.code() == DiagnosticCode::slowedByOtherStreams;
  });
}

}  // namespace gpurr::inline analysis
