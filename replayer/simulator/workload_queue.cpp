#include "replayer/simulator/workload_queue.h"

#include <numeric>

#include "support/text.h"

namespace gpurr::sim {
namespace {

constexpr SimTime kLongAgo = -1e18;

size_t channelsOf(const Origin& origin) {
  constexpr std::string_view kSetting = "CUDA_DEVICE_MAX_CONNECTIONS=";
  constexpr uint64_t kUsual = 8;
  for (const std::string& line : origin.environment) {
    if (!line.starts_with(kSetting)) continue;
    return std::clamp<uint64_t>(parseUnsigned(line.substr(kSetting.size())).value_or(kUsual), 1, 32);
  }
  return kUsual;
}

}  // namespace

WorkloadQueue::WorkloadQueue(const Plan& plan, const Costs& costs)
    : plan_(plan),
      costs_(costs),
      links_(costs.unnamedWaits),
      firstLink_(plan.steps.size() + 1),
      nextInChannel_(plan.steps.size(), kNoStep),
      waitsAtStart_(plan.steps.size(), plan.pacing.empty() ? 0 : 1) {
  linkSteps();
  assignChannels();
}

void WorkloadQueue::linkSteps() {
  std::vector<StepId> lastInStream(plan_.trace.streams.size(), kNoStep);
  links_.reserve(plan_.steps.size());
  for (uint32_t index = 0; index < plan_.steps.size(); ++index) {
    const StepId id{index};
    for (const StepId earlier : plan_[id].after) links_.emplace_back(earlier, id);
    const StepId previous = std::exchange(lastInStream[number(plan_.trace[plan_[id].operation].stream)], id);
    if (previous != kNoStep) links_.emplace_back(previous, id);
  }
  std::ranges::sort(links_);
  for (const auto& [earlier, later] : links_) {
    ++firstLink_[number(earlier) + 1];
    ++waitsAtStart_[number(later)];
  }
  std::partial_sum(firstLink_.begin(), firstLink_.end(), firstLink_.begin());
}

// Kernels reach the GPU through a few queues. A stream that has none takes the one that was used longest ago, and its
// kernel then waits until the one before it there has been dispatched.
void WorkloadQueue::assignChannels() {
  struct Channel {
    StreamId stream{};
    StepId last{};
  };
  const size_t most = channelsOf(plan_.trace.origin);
  std::vector<Channel> channels;
  for (uint32_t index = 0; index < plan_.steps.size(); ++index) {
    const Operation& operation = plan_.trace[plan_.steps[index].operation];
    if (costs_.byStep[index].grid.blocks == 0 || operation.isGraphNode) continue;
    auto channel = std::ranges::find(channels, operation.stream, &Channel::stream);
    if (channel == channels.end() && channels.size() < most) {
      channel = channels.emplace(channel);
    } else if (channel == channels.end()) {
      channel = std::ranges::min_element(channels, {}, &Channel::last);
      nextInChannel_[number(channel->last)] = StepId{index};
      ++waitsAtStart_[index];
    }
    *channel = {operation.stream, StepId{index}};
  }
}

void WorkloadQueue::restart(SimTime now) {
  const bool isFirstPass = waits_.empty();
  waits_ = waitsAtStart_;
  precededAt_.assign(waits_.size(), isFirstPass ? kLongAgo : now);
  endedAt_.assign(waits_.size(), std::nullopt);
  unended_ = waits_.size();
  issued_ = 0;
  hostOffset_ = now - costs_.hostLead;
  for (uint32_t index = 0; index < waits_.size(); ++index) {
    if (waits_[index] == 0) ready_.push_back(StepId{index});
  }
}

std::optional<SimTime> WorkloadQueue::issue(SimTime now) {
  const std::optional<SimTime> next = issueInOrder(now);
  for (; !late_.empty() && late_.top().first <= now; late_.pop()) release(late_.top().second);
  return late_.empty() ? next : std::min(next.value_or(late_.top().first), late_.top().first);
}

std::optional<SimTime> WorkloadQueue::issueInOrder(SimTime now) {
  for (; issued_ < plan_.pacing.size(); ++issued_) {
    const auto step = static_cast<StepId>(issued_);
    if (!plan_[step].isTimed) {
      release(step);
      continue;
    }
    const Pacing& pacing = plan_.pacing[issued_];
    for (const StepId awaited : pacing.waitedFor) {
      const std::optional<SimTime>& end = endedAt_[number(awaited)];
      if (!end) return std::nullopt;
      if (plan_[awaited].isTimed)
        hostOffset_ = std::max(hostOffset_, *end - static_cast<SimTime>(pacing.waitReturned.count()));
    }
    const SimTime due = hostOffset_ + static_cast<SimTime>(pacing.issued.count());
    if (due > now) return due;
    late_.emplace(due + (costs_.lateBy.empty() ? 0 : costs_.lateBy[issued_]), step);
  }
  return std::nullopt;
}

void WorkloadQueue::release(StepId step) {
  if (--waits_[number(step)] == 0) ready_.push_back(step);
}

void WorkloadQueue::noteDispatched(StepId step) { release(nextInChannel_[number(step)]); }

void WorkloadQueue::noteEnded(StepId step, SimTime now) {
  endedAt_[number(step)] = now;
  --unended_;
  for (uint32_t link = firstLink_[number(step)]; link < firstLink_[number(step) + 1]; ++link) {
    const StepId follower = links_[link].second;
    if (plan_[step].isTimed) precededAt_[number(follower)] = now;
    release(follower);
  }
}

std::optional<std::pair<StepId, StepId>> WorkloadQueue::firstBlocked() const {
  for (const auto& [earlier, later] : links_) {
    if (!endedAt_[number(earlier)]) return std::pair(later, earlier);
  }
  return std::nullopt;
}

}  // namespace gpurr::sim
