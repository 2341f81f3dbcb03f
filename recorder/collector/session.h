// What the collectors of all the processes of one recording share.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "driver/context.h"
#include "gpu/topology.h"
#include "recorder/channel/channel.h"
#include "recorder/collector/recording.h"

namespace gpurr {

class Session {
 public:
  // A dry run has no driver.
  Session(const RecordingRequest& request, const Driver* driver) : request_(request), driver_(driver) {}

  const RecordingRequest& request() const { return request_; }
  void tell(const std::string& line);

  void trigger(Nanoseconds length);
  Channel::Trigger lastTrigger();

  std::string nextTracePath();
  void noteFinished(const std::string& path);
  // Once every collector has ended.
  const std::vector<std::string>& finishedTraces() const { return finished_; }
  uint32_t tracesBegun() const { return traces_; }

  // Measured here and after the window, so that the probes are no part of the program or of its times.
  std::optional<Topology> topologyOf(const DeviceUuid& uuid);

 private:
  const RecordingRequest& request_;
  const Driver* driver_;
  std::vector<std::string> finished_;
  std::mutex tellMutex_;
  std::mutex triggerMutex_;
  Channel::Trigger trigger_;
  std::atomic<uint32_t> traces_ = 0;
  std::mutex topologyMutex_;
  std::map<DeviceUuid, std::optional<Topology>> topologies_;
};

}  // namespace gpurr
