// Checks new code's results within a tolerance. The trace has only hashes of the recorded ones, but the old code makes
// them again, and the hashes say that it has.
#pragma once

#include "replayer/hardware/measurement.h"
#include "replayer/tolerance.h"

namespace gpurr::inline replayer {

// The results that differ from the recording's, and are close to them.
inline std::set<OperationId> findClose(const Trace& trace, Measurement& ofOldCode, Measurement& ofNewCode,
                                       std::span<const Tolerance> tolerances) {
  std::map<OperationId, std::map<size_t, Bytes>> differing;
  ofNewCode.observe([&](const CheckedResult& result) {
    const Content& expected = expectedOf(trace, result.operation);
    for (size_t piece = 0; piece < expected.pieces.size(); ++piece) {
      if (result.digest.pieces[piece] != expected.pieces[piece])
        differing[result.operation][piece] = result.read(piece);
    }
  });
  std::set<OperationId> close;
  ofOldCode.observe([&](const CheckedResult& result) {
    const auto pieces = differing.find(result.operation);
    if (pieces == differing.end() || result.digest != expectedOf(trace, result.operation)) return;
    const auto isClose = [&](const auto& piece) {
      return areClose(piece.second, result.read(piece.first), tolerances);
    };
    if (std::ranges::all_of(pieces->second, isClose)) close.insert(result.operation);
  });
  return close;
}

}  // namespace gpurr::inline replayer
