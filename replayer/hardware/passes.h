// Makes passes over a plan, each from the memory of the window's start.
#pragma once

#include "replayer/hardware/issue/batch_runner.h"
#include "replayer/hardware/load/checkpoint.h"
#include "replayer/hardware/verify/verifier.h"
#include "support/notes.h"

namespace gpurr::inline replayer {

class Passes {
 public:
  Passes(const Machine& machine, const Plan& plan, LoadedTrace& loaded);

  enum class Kind : uint8_t {
    plain,       // every step is launched by itself, as fast as the host can
    spaced,      // plain, but as slowly as a program that launches from a script
    stepwise,    // plain, and one step at a time, so that a fault has one suspect
    timed,       // with graphs; held or paced
    cutShort,    // held, and without graphs, so that it can end at any step
    profiled,    // plain, between cuProfilerStart and cuProfilerStop
    background,  // with graphs, and with as little of gpurr's own work between passes as can be
  };

  // Batches are laid end to end, so the time between them is not counted. Without an observer, a pass ends with its
  // last timed step.
  Repetition run(Kind kind, const Observer& observer = {});
  // From now on, a pass without an observer starts at its first timed step, from a copy of the memory there. So a
  // member that loops beside others gives the GPU only its timed work.
  void skipSetUp();

  // Both need a plain pass first. Later passes stay slower once blocks are watched.
  void uploadGraphs() { runner_.uploadGraphs(batches_); }
  BlockWatcher& watchBlocks() { return runner_.watchBlocks(batches_); }

  // A step that, given the same memory in several passes, left different memory; nothing if none could be caught.
  std::optional<StepId> findNondeterministicStep();

  const BatchRunner& runner() const { return runner_; }
  void addNotes(Notes& notes) const;

 private:
  Repetition runUpTo(size_t steps, Kind kind, const Observer& observer);
  Repetition runSteps(size_t first, size_t end, Kind kind, const Observer& observer);
  void returnToFirstTimed();
  void prepare(const Batch& batch, const Observer& observer);
  std::vector<Interval> runBatch(const Batch& batch, Kind kind, Pacer& pacer, Nanoseconds passTime);
  void showResults(const Batch& batch, const Observer& observer);
  bool variesAfter(size_t steps);
  template <class Visit>
  void forEachStaged(const Batch& batch, bool (Copy::*isWanted)() const, const Visit& visit);

  const Driver& driver_;
  const Plan& plan_;
  const Trace& trace_;
  LoadedTrace& loaded_;
  std::vector<Batch> batches_;
  size_t timedStart_;
  size_t timedEnd_;
  BatchRunner runner_;
  Owned<MutableBytes> staging_;
  std::optional<Checkpoint> checkpoint_;  // of what the timed steps change
  bool isOnlyThatChanged_ = false;
};

}  // namespace gpurr::inline replayer
