#include "api/record.h"

#include <unistd.h>

#include <filesystem>

#include "api/files.h"
#include "api/older_traces.h"
#include "api/streamed_recording.h"
#include "gpu/device_file.h"
#include "gpu/stand_in_rule.h"
#include "recorder/collector/trigger.h"
#include "replayer/simulator/borrowed_times.h"
#include "support/diagnostics.h"
#include "support/options.h"
#include "traces/format/output_file.h"
#include "traces/format/trace_names.h"
#include "traces/model/exit_status.h"

namespace gpurr::api {
namespace {

Recorded collect(const RecordingRequest& recording, const RecordRequest& request, const Context& context) {
  return runCollector(recording, request.relay,
                      [&](const Phrase& line) { context.note(diagnostics::recorderSays(line)); });
}

Recorded dryRun(const RecordRequest& request, const Context& context) {
  RecordingRequest recording = request.recording;
  const std::string deviceFile = deviceFileOf(recording.virtualDevice);
  if (recording.settings.window.kind != WindowRule::Kind::python)
    requireWritable({recording.output}, {deviceFile, request.timesFrom});
  // The program reads the device file too, so it gets a name for our copy of what a pipe gave.
  File copy;
  if (std::error_code ignored; deviceFile == "-" || std::filesystem::is_fifo(deviceFile, ignored)) {
    copy = File::openToRead(deviceFile);
    recording.virtualDevice = format("/proc/{}/fd/{}", getpid(), copy.descriptor());
  }
  const Profile profile = loadDevice(recording.virtualDevice).profile;
  if (profile.memoryBytes == 0)
    throw badInput("{} gives the GPU no memory", recording.virtualDevice).advising("add 'memory_bytes' to it");
  std::optional<Trace> baseline;
  if (!request.timesFrom.empty())
    sim::requireLendable(baseline.emplace(openTrace(request.timesFrom, context)), profile);

  if (!deviceFile.empty()) recording.virtualDevice = std::filesystem::absolute(recording.virtualDevice);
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

// A service is stopped by one of these signals long after its windows closed. If one was still open, its trace says so.
bool isFailure(int status) {
  return status != 0 && status != 128 + SIGHUP && status != 128 + SIGINT && status != 128 + SIGTERM;
}

void storeExitStatus(const Recorded& recorded, const Context& context) {
  for (const std::string& path : recorded.traces) {
    try {
      OutputFile output(path);
      copyWithExitStatus(File::openToRead(path), recorded.status, output.open());
      output.commit();
    } catch (const Error& error) {
      context.note(diagnostics::exitStatusNotStored(path, error.what()));
    }
  }
}

Recorded recordInto(const std::string& file, RecordRequest request, const Context& context) {
  request.recording.output = file;
  const RecordingRequest& recording = request.recording;
  const OlderTraces older(file, request.timesFrom);
  Recorded recorded = recording.virtualDevice.empty() ? collect(recording, request, context) : dryRun(request, context);
  if (isFailure(recorded.status)) storeExitStatus(recorded, context);
  std::vector<std::string> written = recorded.traces;
  for (size_t index = 0; index < recorded.traces.size(); ++index) {
    // A trace that was given its status or its times is a new file.
    const bool isRewritten = isFailure(recorded.status) || !request.timesFrom.empty();
    const TraceNames names{recorded.traces[index], recorded.plainNames[index]};
    if (const auto failure = isRewritten ? names.link() : std::nullopt)
      context.note(diagnostics::recorderSays(*failure));
    written.push_back(names.plain);
  }
  older.moveAside(written, context);
  return recorded;
}

// The program has used its traces by the time that it ends, and may have moved or removed them.
Recorded recordWindowsOfProgram(const RecordRequest& request, const Context& context) {
  const RecordingRequest& recording = request.recording;
  if (recording.output != RecordingRequest().output || recording.minLaunches > 0 || !request.timesFrom.empty()) {
    throw badInput(
        phrase("with {} the program names and keeps its traces, so they cannot be named, dropped or given times",
               Phrase(Option::window, "python")));
  }
  return recording.virtualDevice.empty() ? collect(recording, request, context) : dryRun(request, context);
}

}  // namespace

void addStandIn(RecordingSettings& settings, const std::string& rule) {
  StandInRule::parse(rule);
  const std::string rules = settings.standIns.data() + rule + '\n';
  if (rules.size() >= settings.standIns.size())
    throw badInput("the rules for stand-ins are limited to {} characters in all", settings.standIns.size() - 1);
  std::ranges::copy(rules, settings.standIns.begin());
}

Recorded record(const RecordRequest& request, const Context& context) {
  const RecordingRequest& recording = request.recording;
  if (recording.command.empty()) throw badInput("there is no program to record");
  if (recording.virtualDevice.empty() && !request.timesFrom.empty())
    throw badInput(phrase("{} can be used only with {}", Option::timesFrom, Option::virtualDevice));
  if (recording.virtualDevice.empty() && recording.settings.virtualGpus != 1)
    throw badInput(phrase("only a dry run has a number of GPUs to choose, and that needs {}", Option::virtualDevice));
  if (const char* other = std::getenv("NVTX_INJECTION64_PATH")) context.note(diagnostics::nvtxIsTaken(other));
  if (recording.settings.window.kind == WindowRule::Kind::python) return recordWindowsOfProgram(request, context);
  requireWritable({recording.output}, {recording.command.front()});
  const Destination destination(recording.output);
  if (!destination.isStream) return recordInto(destination.path, request, context);
  const StreamedRecording streamed(destination);
  Recorded recorded = recordInto(streamed.path(), request, context);
  // The first trace goes to the stream under its plain name, and a rank's has another.
  const auto first = std::ranges::find(recorded.plainNames, streamed.path());
  if (first != recorded.plainNames.end())
    std::filesystem::remove(std::exchange(recorded.traces[first - recorded.plainNames.begin()], *first));
  streamed.passOn(recorded.traces, context);
  return recorded;
}

pid_t trigger(std::optional<pid_t> process, Nanoseconds length, const Context& context) {
  const TriggerOutcome outcome = sendTrigger(process, length, /*waitsForTraces=*/false);
  for (const Phrase& problem : outcome.problems) context.note(diagnostics::recorderSays(problem));
  return outcome.recorder;
}

std::vector<WrittenTrace> triggerAndWait(std::optional<pid_t> process, Nanoseconds length, const Context& context) {
  TriggerOutcome outcome = sendTrigger(process, length, /*waitsForTraces=*/true);
  Phrase why = "the GPU got no work in the window, or too few launches";
  if (outcome.traces.empty() && !outcome.problems.empty()) {
    why = outcome.problems.back();
    outcome.problems.pop_back();
  }
  for (const Phrase& problem : outcome.problems) context.note(diagnostics::recorderSays(problem));
  if (outcome.traces.empty()) throw unavailable(phrase("no trace was written: {}", why));
  return outcome.traces;
}

}  // namespace gpurr::api
