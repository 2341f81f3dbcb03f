#include "recorder/collector/session.h"

#include <filesystem>

#include "driver/discovery.h"
#include "recorder/collector/caller_link.h"

namespace gpurr::inline recorder {

void Session::tell(const Phrase& line) {
  const std::scoped_lock lock(tellMutex_);
  sendEvent(caller_, line);
}

void Session::tellOnce(const std::string& line) {
  const std::scoped_lock lock(tellMutex_);
  if (told_.insert(line).second) sendEvent(caller_, Phrase(line));
}

void Session::trigger(Nanoseconds length) {
  const std::scoped_lock lock(triggerMutex_);
  trigger_ = {trigger_.count + 1, length};
}

Channel::Trigger Session::lastTrigger() {
  const std::scoped_lock lock(triggerMutex_);
  return trigger_;
}

std::string Session::nextTracePath(std::optional<ChosenOutput>& chosen) {
  const uint32_t ofSession = ++traces_;
  const uint32_t count = chosen ? ++chosen->begun : ofSession;
  std::filesystem::path path = chosen ? chosen->path : request_.output;
  return count == 1 ? path : path.replace_extension(format(".{}{}", count, path.extension().string()));
}

void Session::noteFinished(const std::string& path) {
  const std::scoped_lock lock(tellMutex_);
  finished_.push_back(path);
}

std::optional<Topology> Session::topologyOf(const DeviceUuid& uuid) {
  if (virtualGpu_) return virtualGpu_->topology;
  const std::scoped_lock lock(topologyMutex_);
  const auto [entry, isNew] = topologies_.try_emplace(uuid);
  if (!isNew) return entry->second;
  try {
    const Discovery discovery = discover(Context(*driver_, deviceWithUuid(*driver_, uuid)));
    if (!discovery.device.topology.measured()) throw unavailable("{}", discovery.whyNoPartitions);
    entry->second = discovery.device.topology;
  } catch (const Error& error) {
    tell(format("the trace does not say which SMs share a GPC: {}", error.what()));
  }
  return entry->second;
}

}  // namespace gpurr::inline recorder
