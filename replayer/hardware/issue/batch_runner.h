// Runs one batch on the GPU and times its steps.
#pragma once

#include "replayer/hardware/issue/block_watcher.h"
#include "replayer/hardware/issue/condition_graphs.h"
#include "replayer/hardware/issue/markers.h"
#include "replayer/hardware/issue/pacer.h"
#include "replayer/hardware/issue/stand_in_stage.h"
#include "replayer/hardware/load/loaded_trace.h"

namespace gpurr::inline replayer {

class BatchRunner {
 public:
  BatchRunner(const Machine& machine, const Plan& plan, LoadedTrace& loaded);

  struct Manner {
    // A held batch starts only when all of it is queued, so its kernels run back to back however slow the host is.
    // A function's first launch may make the driver wait for the GPU, so the first pass must not be held.
    bool isHeld = false;
    bool usesGraphs = false;
    Nanoseconds spacing{};  // how long each step gets to end before the next is issued
    Pacer* pacer = nullptr;
    Nanoseconds passTime{};  // at the batch's start, for the pacer
  };

  // Returns the steps' times from the batch's start. None of the trace's work runs before or after.
  std::vector<Interval> run(const Batch& batch, DeviceAddress staging, const Manner& manner);

  // Both need a pass to have been run. Graphs keep the stubs, or the lack of them, that they were uploaded with.
  void uploadGraphs(std::span<const Batch> batches);
  BlockWatcher& watchBlocks(std::span<const Batch> batches);

  // How often the GPU gave up waiting for the host, and so ran work with gaps.
  uint64_t expiredHolds() const { return expiredHolds_; }
  const StandInStage& standIns() const { return standIns_; }
  uint64_t stepsInGraphs() const { return stepsInGraphs_; }
  // Of the launches that were recorded without one.
  const std::map<OperationId, Bytes>& qmds() const { return qmds_; }
  // How long the host took to issue the batches that were held, and how many steps those had.
  std::pair<Nanoseconds, uint64_t> issuing() const { return issuing_; }

 private:
  struct Graph {
    Owned<CUgraphExec> executable;
    size_t steps = 0;
  };

  CUstream streamOf(const Batch& batch, size_t index) const { return streamOfStep_[number(batch.first) + index]; }
  QmdEdits editsFor(const Batch& batch, size_t index) const;
  void prepare(const Batch& batch);
  void begin(const Batch& batch, const Manner& manner);
  void awaitTurn(const Batch& batch, size_t index, Pacer& pacer);
  size_t issue(const Batch& batch, size_t index, DeviceAddress staging, bool usesGraphs);
  void issueAlone(const Batch& batch, size_t index, DeviceAddress staging);
  void learnFrom(const Batch& batch, size_t index);
  void noteProgress(const Batch& batch, size_t issued);
  void await(const Batch& batch, size_t issued, const std::function<bool()>& isOver);
  [[noreturn]] void reportFault(const Batch& batch, size_t issued, CUresult fault) const;
  std::vector<Interval> intervalsOf(const Batch& batch) const;

  const Machine& machine_;
  const Driver& driver_;
  const Plan& plan_;
  Issuer& issuer_;
  const LoadedCode& code_;
  Textures& textures_;
  Progress& progress_;
  std::map<std::pair<StreamId, CUgreenCtx>, Owned<CUstream>> streams_;
  std::vector<CUstream> streamOfStep_;
  std::vector<bool> isAwaited_;     // by step: whether another stream waits for it
  std::vector<uint64_t> programs_;  // by step
  std::map<OperationId, Bytes> qmds_;
  std::optional<BlockWatcher> watcher_;
  std::map<StepId, Graph> graphs_;  // by the first step
  uint64_t stepsInGraphs_ = 0;
  ConditionGraphs conditionGraphs_;

  StandInStage standIns_;
  Markers markers_;
  Owned<std::span<GateFlags>> gate_;
  uint32_t ticket_ = 0;
  uint64_t expiredHolds_ = 0;
  std::pair<Nanoseconds, uint64_t> issuing_;

  // Of the batch that is running.
  std::map<size_t, const ConditionGraphs::Graph*> inConditionGraphs_;
  QmdEdits edits_;
  QmdOutcome outcome_;
  std::vector<CUstream> streamsInBatch_;
  std::vector<Nanoseconds> arrivals_;
  size_t completed_ = 0;
};

}  // namespace gpurr::inline replayer
