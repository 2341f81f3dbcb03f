#include "api/calibrate.h"

#include "api/files.h"
#include "replayer/calibration.h"
#include "replayer/hardware/hardware_backend.h"
#include "replayer/simulator/cost_model.h"
#include "support/diagnostics.h"
#include "support/options.h"

namespace gpurr::api {
namespace {

std::vector<Run> measureEach(const Trace& trace, const std::vector<Setting>& settings, HardwareOptions options,
                             const Context& context) {
  options.searchesForNondeterminism = false;
  const std::unique_ptr<LoadedJob> loaded = HardwareBackend(options).load({{{&trace}}});
  loaded->prepare(settings);
  std::vector<Run> runs;
  for (const Setting& setting : settings) {
    Result result = loaded->run(setting);
    for (const Diagnostic& note : result.diagnostics) context.note(note);
    if (runs.emplace_back(std::move(result.byMember.front().alone)).info.computedOtherResults()) {
      throw finding("a replay of {} computed other results than the recording, so its times are not kept", trace.name)
          .advising("gpurr replay, to see what differs");
    }
  }
  return runs;
}

std::vector<Run> measure(const Trace& trace, const CalibrateRequest& request, const Context& context) {
  std::vector<std::string> partitions;
  for (const PartitionSpec& partition : request.partitions) partitions.push_back(partition.spelling());
  if (partitions.empty()) partitions = usualCalibrationPartitions(trace.device);
  std::vector<Setting> settings;
  for (const std::string& partition : partitions)
    settings.push_back({{calibrationRequest(trace, partition).partitions}});
  try {
    return measureEach(trace, settings, request.hardware, context);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unavailable && !whyNotReplayable(trace)) throw;
    throw error.advising(
        phrase("{}, with a trace of the same work that was measured under another partition", Option::from));
  }
}

}  // namespace

std::vector<Run> calibrate(const CalibrateRequest& request, const Context& context) {
  if (!request.others.empty() && !request.partitions.empty())
    throw badInput(phrase("{} cannot be used with {}, which measures nothing", Option::partition, Option::from));
  if (request.output.empty()) throw badInput(phrase("a calibration needs {}", Phrase(Option::output, "FILE")));
  requireWritable({request.output}, {request.trace});
  requireWritable({request.output}, request.others);

  Trace trace = openTrace(request.trace, context);
  std::vector<Run> runs;
  if (request.others.empty()) runs = measure(trace, request, context);
  for (const std::string& other : request.others)
    std::ranges::move(runsTakenFrom(openTrace(other, context), trace), std::back_inserter(runs));
  std::ranges::copy(runs, std::back_inserter(trace.runs));
  writeTrace(trace, request.data, request.output);
  if (!sim::costsOf(makePlan(trace, trace.device, calibrationRequest(trace, "all"))).run.isCalibrated)
    context.note(diagnostics::nothingToFit());
  return runs;
}

}  // namespace gpurr::api
