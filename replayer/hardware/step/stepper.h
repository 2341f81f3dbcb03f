// The worker's side of a SteppedJob: one pass over a plan, which stops where it is told to.
#pragma once

#include <deque>

#include "replayer/hardware/issue/batch_runner.h"
#include "replayer/hardware/step/memory_mirror.h"

namespace gpurr::inline replayer {

class Stepper : Immovable {
 public:
  // The plans are by setting and member. The members must be one workload, with the same or other code.
  Stepper(const Machine& machine, const std::vector<std::vector<Plan>>& plans, std::deque<LoadedTrace>& loaded);

  StepReply answer(const StepRequest& request);

 private:
  static LoadedTrace& atWindowStart(std::deque<LoadedTrace>& loaded);
  void advance(OperationId operation);
  std::vector<MemoryPiece> attempt(const StepRequest& request);
  void enter(const Batch& batch);
  void run(size_t endStep, uint32_t member, uint32_t setting);

  const Machine& machine_;
  const std::vector<std::vector<Plan>>& plans_;
  std::deque<LoadedTrace>& loaded_;
  const Plan& plan_;
  const std::vector<Batch> batches_;
  MemoryMirror mirror_;
  Owned<MutableBytes> staging_;
  std::map<std::pair<uint32_t, uint32_t>, BatchRunner> runners_;  // by member and setting

  size_t batchesEntered_ = 0;
  size_t nextStep_ = 0;
  bool attemptCanStay_ = false;
  uint64_t unlikeRecording_ = 0;
};

}  // namespace gpurr::inline replayer
