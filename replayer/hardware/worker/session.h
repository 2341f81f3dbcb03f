// The worker's side: holds the GPU and one job's code and memory, from request to request.
#pragma once

#include <deque>

#include "replayer/hardware/step/stepper.h"
#include "replayer/hardware/worker/head_start.h"
#include "replayer/hardware/worker/messages.h"

namespace gpurr::inline replayer::worker {

class Session : Immovable {
 public:
  explicit Session(std::span<Progress> progress) : progress_(progress) {}
  ~Session();

  Reply answer(const Request& request);

 private:
  Found discover();
  Found load(const Load& load);
  Prepared prepare(const std::vector<Setting>& settings);
  Ran run(RunPrepared request);
  StepReply step(const StepRequest& request);

  std::span<Progress> progress_;  // by member
  HeadStart headStart_;
  std::deque<Trace> traces_;
  Job job_;
  HardwareOptions options_;
  std::vector<Displacement> displacements_;
  std::optional<Machine> machine_;
  std::vector<std::vector<Plan>> plans_;  // by setting and member
  std::deque<LoadedTrace> loaded_;
  std::optional<Stepper> stepper_;
};

}  // namespace gpurr::inline replayer::worker
