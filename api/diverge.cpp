#include "api/diverge.h"

#include "api/files.h"
#include "replayer/hardware/hardware_backend.h"
#include "support/options.h"

namespace gpurr::api {
namespace {

Trace openForStepping(const std::string& path, const Context& context) {
  Trace trace = openTrace(path, context);
  if (const auto why = whyNotReplayable(trace)) throw badInput("the kernels of {} cannot be run, since {}", path, *why);
  if (!trace.origin.hasData || LaunchNumbers(trace).count() == 0) throw badInput("{} has no kernels to run", path);
  return trace;
}

Divergence withinOne(const Trace& trace, const DivergeRequest& request) {
  if (!request.tolerances.empty()) throw badInput(phrase("{} is for two traces", Option::tolerance));
  const uint32_t repeats = request.hardware.repetitions.value_or(kUsualRunsOfEachLaunch);
  if (repeats < 2) throw badInput(phrase("{} must be 2 or more, for a launch to differ from itself", Option::repeat));
  std::vector<std::string> names;
  std::vector<Setting> settings;
  if (request.partitions.size() < 2) {
    names.emplace_back("all");
    settings.emplace_back();
  }
  for (const PartitionSpec& partition : request.partitions)
    settings.push_back(Setting::of({names.emplace_back(partition.spelling())}));
  const auto job = HardwareBackend(request.hardware).loadForStepping({{{&trace}}});
  PausedReplay replay(*job, settings);
  return findUnsteadyKernels(replay, names, repeats);
}

Divergence betweenTwo(const Trace& before, const Trace& after, const DivergeRequest& request) {
  const std::vector<PartitionSpec>& partitions = request.partitions;
  if (partitions.size() > 2) throw badInput("two traces take one partition for both, or one for each");
  if (request.hardware.repetitions) throw badInput(phrase("{} is for one trace", Option::repeat));
  const std::array settings = {partitions.empty() ? Setting() : Setting::of({partitions.front().spelling()}),
                               partitions.empty() ? Setting() : Setting::of({partitions.back().spelling()})};
  // Two processes, since the traces may well be at the same addresses.
  const HardwareBackend backend(request.hardware);
  const auto ofBefore = backend.loadForStepping({{{&before}}});
  const auto ofAfter = backend.loadForStepping({{{&after}}});
  PausedReplay first(*ofBefore, {&settings.front(), 1});
  PausedReplay second(*ofAfter, {&settings.back(), 1});
  return findDivergence(first, second, request.tolerances);
}

}  // namespace

Divergence diverge(const DivergeRequest& request, const Context& context) {
  if (request.traces.empty() || request.traces.size() > 2) throw badInput("it takes one trace or two");
  const Trace before = openForStepping(request.traces.front(), context);
  if (request.traces.size() == 1) return withinOne(before, request);
  return betweenTwo(before, openForStepping(request.traces.back(), context), request);
}

}  // namespace gpurr::api
