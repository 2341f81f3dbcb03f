// What the collectors of all the processes of one recording share.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "driver/context.h"
#include "gpu/topology.h"
#include "recorder/channel/channel.h"
#include "recorder/collector/recording.h"
#include "recorder/collector/staging/staging.h"
#include "support/job_rank.h"
#include "traces/format/trace_names.h"

namespace gpurr::inline recorder {

// Where a program that names its own traces wants those of its present window.
struct ChosenOutput {
  std::string path;
  std::atomic<uint32_t> begun = 0;
  uint32_t begunByRank = 0;
};

class Session {
 public:
  // A dry run has a virtual GPU and no driver.
  Session(const RecordingRequest& request, const File& caller, const Driver* driver,
          const std::optional<Device>& virtualGpu)
      : request_(request),
        caller_(caller),
        driver_(driver),
        virtualGpu_(virtualGpu),
        staging_(request.stagingBytes, request.output) {
    if (request.reservesStaging) staging_.reserve();
  }

  const RecordingRequest& request() const { return request_; }
  Staging& staging() { return staging_; }
  void tell(const Phrase& line);
  // For what may happen once in each of thousands of processes.
  void tellOnce(const std::string& line);
  // For why a window may leave no trace. It is said once for each trigger, and kept for whoever waits for that.
  void tellOfProblem(const Phrase& line);
  void tellOfProblem(const std::exception& error);
  std::vector<Phrase> problemsSinceTrigger();

  void trigger(Nanoseconds length);
  Channel::Trigger lastTrigger();

  TraceNames nextTraceNames(ChosenOutput* chosen, const std::optional<JobRank>& rank);
  void noteFinished(const TraceNames& names);
  void noteDropped() { ++dropped_; }
  void noteSomethingMissing() { isSomethingMissing_ = true; }
  // Once every collector has ended.
  const std::vector<TraceNames>& finishedTraces() const { return finished_; }
  uint32_t tracesBegun() const { return traces_; }
  uint32_t tracesDropped() const { return dropped_; }
  bool isSomethingMissing() const { return isSomethingMissing_; }

  // Measured here and after the window, so that the probes do not disturb the program or its times.
  std::optional<Topology> topologyOf(const DeviceUuid& uuid);

 private:
  const RecordingRequest& request_;
  const File& caller_;
  const Driver* driver_;
  std::optional<Device> virtualGpu_;
  Staging staging_;
  std::set<std::string> told_;
  std::vector<Phrase> problems_;
  std::vector<TraceNames> finished_;
  std::map<uint32_t, uint32_t> begunByRank_;
  std::mutex tellMutex_;
  std::mutex triggerMutex_;
  Channel::Trigger trigger_;
  std::atomic<uint32_t> traces_ = 0;
  std::atomic<uint32_t> dropped_ = 0;
  std::atomic<bool> isSomethingMissing_ = false;
  std::mutex topologyMutex_;
  std::map<DeviceUuid, std::optional<Topology>> topologies_;
};

}  // namespace gpurr::inline recorder
