// The reports of `replay` and `calibrate`.
#pragma once

#include "analysis/summary/deadline.h"
#include "replayer/fault.h"
#include "replayer/plan/side_by_side.h"
#include "support/sink.h"

namespace gpurr::reports {

void writeRuns(Sink& out, const Trace& trace, std::span<const Run> runs, Deadline deadline, bool listsAll);
void writeRunsAsJson(Sink& out, const Trace& trace, std::span<const Run> runs, Deadline deadline);
// The same for one run, without the list of its launches.
void writeTotalsAsJson(Sink& out, const Run& run, Deadline deadline);

// For a dry run without times, simulated as if every block took `wave`.
void writeWaves(Sink& out, const Trace& trace, std::span<const Run> runs, Nanoseconds wave, bool listsAll);
void writeWavesAsJson(Sink& out, const Trace& trace, std::span<const Run> runs, Nanoseconds wave);

void writeSideBySide(Sink& out, const Trace& merged, std::span<const Trace> members, std::span<const MemberRuns> runs,
                     Deadline deadline);
void writeSideBySideAsJson(Sink& out, const Trace& merged, std::span<const Trace> members,
                           std::span<const MemberRuns> runs, Deadline deadline);

void writeFaultAsJson(Sink& out, const Fault& fault);

// The runs that a calibration added.
void writeCalibration(Sink& out, std::span<const Run> runs);
void writeCalibrationAsJson(Sink& out, std::span<const Run> runs);

}  // namespace gpurr::reports
