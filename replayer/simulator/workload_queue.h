// One trace's steps on their way to the GPU: held back by streams, events, channels and the host's pace.
#pragma once

#include <queue>

#include "replayer/simulator/cost_model.h"

namespace gpurr::sim {

class WorkloadQueue {
 public:
  WorkloadQueue(const Plan& plan, const Costs& costs);

  // Starts a pass over the steps.
  void restart(SimTime now);
  // Lets the host issue what is due, and returns when it will next have something, if that is known.
  std::optional<SimTime> issue(SimTime now);
  void noteDispatched(StepId step);
  void noteEnded(StepId step, SimTime now);

  // Steps that wait for nothing any more, for the caller to take.
  std::vector<StepId>& ready() { return ready_; }
  bool isPassOver() const { return unended_ == 0; }
  bool holdsUpChannel(StepId step) const { return nextInChannel_[number(step)] != kNoStep; }
  // The latest end among the steps that it followed.
  SimTime precededAt(StepId step) const { return precededAt_[number(step)]; }
  // A step that has not begun, and one that it waits for. Call it only in a deadlock.
  std::optional<std::pair<StepId, StepId>> firstBlocked() const;

 private:
  static constexpr StepId kNoStep{UINT32_MAX};

  void linkSteps();
  void assignChannels();
  std::optional<SimTime> issueInOrder(SimTime now);
  void release(StepId step);

  using Arrival = std::pair<SimTime, StepId>;

  const Plan& plan_;
  const Costs& costs_;
  std::vector<std::pair<StepId, StepId>> links_;  // a step and a follower, sorted
  std::vector<uint32_t> firstLink_;               // by step
  std::vector<StepId> nextInChannel_;
  std::vector<uint32_t> waitsAtStart_;

  std::vector<uint32_t> waits_;
  std::vector<SimTime> precededAt_;
  std::vector<std::optional<SimTime>> endedAt_;
  std::vector<StepId> ready_;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> late_;  // issued, but not yet at the GPU
  size_t unended_ = 0;
  size_t issued_ = 0;
  SimTime hostOffset_ = 0;  // from the recorded times of issue to ours
};

}  // namespace gpurr::sim
