#include "api/record.h"

#include <filesystem>

#include "api/files.h"
#include "gpu/device_file.h"
#include "recorder/collector/trigger.h"
#include "replayer/simulator/borrowed_times.h"
#include "support/diagnostics.h"
#include "support/options.h"

namespace gpurr::api {
namespace {

Recorded collect(const RecordingRequest& recording, const RecordRequest& request, const Context& context) {
  return runCollector(recording, request.relay,
                      [&](const Phrase& line) { context.note(diagnostics::recorderSays(line)); });
}

Recorded dryRun(const RecordRequest& request, const Context& context) {
  RecordingRequest recording = request.recording;
  const std::string deviceFile = deviceFileOf(recording.virtualDevice);
  requireWritable({recording.output}, {deviceFile, request.timesFrom});
  const Profile profile = loadDevice(recording.virtualDevice).profile;
  if (profile.memoryBytes == 0)
    throw badInput("{} gives the GPU no memory", recording.virtualDevice).advising("add 'memory_bytes' to it");
  std::optional<Trace> baseline;
  if (!request.timesFrom.empty())
    sim::requireLendable(baseline.emplace(openTrace(request.timesFrom, context)), profile);

  if (!deviceFile.empty()) recording.virtualDevice = std::filesystem::absolute(deviceFile);
  recording.settings.isDryRun = true;
  recording.settings.withData = recording.settings.withQmds = false;
  context.note(diagnostics::dryRunBegins(profile.name));
  Recorded recorded = collect(recording, request, context);
  if (!baseline) return recorded;

  for (const std::string& path : recorded.traces) {
    Trace trace = loadTrace(File::openToRead(path));
    for (const auto& note : trace.runs.emplace_back(sim::borrowTimes(trace, *baseline)).info.notes) context.note(note);
    writeTrace(trace, Data::drop, path);
  }
  return recorded;
}

}  // namespace

Recorded record(const RecordRequest& request, const Context& context) {
  const RecordingRequest& recording = request.recording;
  if (recording.command.empty()) throw badInput("there is no program to record");
  if (recording.virtualDevice.empty() && !request.timesFrom.empty())
    throw badInput(phrase("{} can be used only with {}", Option::timesFrom, Option::virtualDevice));
  requireWritable({recording.output}, {recording.command.front()});
  return recording.virtualDevice.empty() ? collect(recording, request, context) : dryRun(request, context);
}

pid_t trigger(std::optional<pid_t> process, Nanoseconds length) { return sendTrigger(process, length); }

}  // namespace gpurr::api
