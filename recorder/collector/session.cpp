#include "recorder/collector/session.h"

#include <algorithm>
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

void Session::tellOfProblem(const Phrase& line) {
  constexpr size_t kMostKept = 16;
  const std::scoped_lock lock(tellMutex_);
  if (std::ranges::count(problems_, line) > 0) return;
  if (problems_.size() == kMostKept) problems_.erase(problems_.begin());
  problems_.push_back(line);
  sendEvent(caller_, line);
}

void Session::tellOfProblem(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  const bool hasRemedy = ours != nullptr && !ours->remedy().empty();
  tellOfProblem(hasRemedy ? phrase("{}; try {}", ours->message(), ours->remedy()) : Phrase(error.what()));
}

std::vector<Phrase> Session::problemsSinceTrigger() {
  const std::scoped_lock lock(tellMutex_);
  return problems_;
}

void Session::trigger(Nanoseconds length) {
  const std::scoped_lock lock(triggerMutex_, tellMutex_);
  problems_.clear();
  trigger_ = {trigger_.count + 1, length};
}

Channel::Trigger Session::lastTrigger() {
  const std::scoped_lock lock(triggerMutex_);
  return trigger_;
}

TraceNames Session::nextTraceNames(ChosenOutput* chosen, const std::optional<JobRank>& rank) {
  const uint32_t ofSession = ++traces_;
  const std::string& output = chosen != nullptr ? chosen->path : request_.output;
  const std::string plain = numberedPath(output, chosen != nullptr ? ++chosen->begun : ofSession);
  if (!rank || endsWithRank(output, rank->rank)) return {plain};
  const std::string ofRank = pathForRank(output, rank->rank);
  const std::scoped_lock lock(tellMutex_);
  return {numberedPath(ofRank, chosen != nullptr ? ++chosen->begunByRank : ++begunByRank_[rank->rank]), plain};
}

void Session::noteFinished(const TraceNames& names) {
  if (const std::optional<std::string> failure = names.link()) tell(*failure);
  const std::scoped_lock lock(tellMutex_);
  finished_.push_back(names);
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
