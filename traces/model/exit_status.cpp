#include "traces/model/exit_status.h"

#include "support/diagnostics.h"
#include "traces/model/trace_saver.h"
#include "traces/model/trace_scan.h"

namespace gpurr::inline traces {

std::optional<Diagnostic> failureOfProgram(const RunInfo& run) {
  const auto found = std::ranges::find_if(run.notes, [](const Diagnostic& note) {
    return note.code() == DiagnosticCode::programFailed || note.code() == DiagnosticCode::programFailedAfterReadBack;
  });
  return found == run.notes.end() ? std::nullopt : std::optional(*found);
}

std::optional<Diagnostic> failureOfProgram(const Trace& trace) {
  return trace.runs.empty() ? std::nullopt : failureOfProgram(trace.runs.front().info);
}

void copyWithExitStatus(File from, int status, File to) {
  bool hasLaunched = false;
  bool hasReadBack = false;
  const TraceScan scan(std::move(from), [&](OperationId, const Operation& operation) {
    const auto* copy = operation.as<Copy>();
    hasLaunched = hasLaunched || operation.isLaunch();
    hasReadBack = hasReadBack || (hasLaunched && copy != nullptr && copy->isDownload() && !operation.isUntimed);
  });
  const bool mayBeOwnCheck = hasReadBack && scan.head().origin.kind == Origin::Kind::dryRun;
  TraceSaver saver(scan.head(), Data::keep, std::move(to));
  bool isNoted = false;
  scan.forEachRecord([&](Record& record) {
    if (auto* run = std::get_if<RunInfo>(&record); run != nullptr && !std::exchange(isNoted, true)) {
      run->notes.push_back(mayBeOwnCheck ? diagnostics::programFailedAfterReadBack(status)
                                         : diagnostics::programFailed(status));
    }
    saver.add(record);
  });
  saver.finish();
}

}  // namespace gpurr::inline traces
