#include "replayer/plan/stand_ins.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace gpurr::inline replayer {
namespace {

Nanoseconds scaled(Nanoseconds time, double factor) {
  return Nanoseconds(std::llround(std::min(static_cast<double>(time.count()) * factor, 0x1p57)));
}

Nanoseconds mostForTheFirst(const Trace& trace) {
  const auto sizeOf = [](const StandIn& one) { return static_cast<double>(one.bytes() + 1); };
  const double size = sizeOf(trace.standIns.begin()->second);
  std::map<double, std::vector<Nanoseconds>> byDistance;
  for (const auto& [id, other] : trace.standIns | std::views::drop(1)) {
    const double ratio = size / sizeOf(other);
    if (const Nanoseconds time = recordedTimeOf(other, trace); time > Nanoseconds(0))
      byDistance[std::max(ratio, 1 / ratio)].push_back(scaled(time, std::max(1.0, ratio)));
  }
  return byDistance.empty() ? Nanoseconds::max() : medianOf(byDistance.begin()->second);
}

}  // namespace

Nanoseconds recordedTimeOf(const StandIn& standIn, const Trace& trace) {
  if (standIn.time > Nanoseconds(0)) return standIn.time;
  const auto borrowed =
      std::ranges::find(trace.runs, RunOrigin::borrowed, [](const Run& run) { return run.info.origin; });
  return borrowed != trace.runs.end() ? borrowed->durationOf(standIn.operation).value_or(Nanoseconds()) : Nanoseconds();
}

std::map<OperationId, Nanoseconds> assumedTimesOf(const Trace& trace, double scale) {
  std::map<OperationId, Nanoseconds> times;
  for (const auto& [id, standIn] : trace.standIns) {
    Nanoseconds time = recordedTimeOf(standIn, trace);
    if (id == trace.standIns.begin()->first && trace.origin.kind == Origin::Kind::recording)
      time = std::min(time, mostForTheFirst(trace));
    if (time > Nanoseconds(0)) times[id] = scaled(time, scale);
  }
  return times;
}

}  // namespace gpurr::inline replayer
