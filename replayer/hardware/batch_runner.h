// Runs one batch on the GPU and times its steps.
#pragma once

#include "driver/builtin_kernels.h"
#include "replayer/hardware/batches.h"
#include "replayer/hardware/issuer.h"
#include "replayer/hardware/qmd_editor.h"
#include "replayer/hardware/supervisor.h"

namespace gpurr {

class BatchRunner {
 public:
  BatchRunner(const Driver& driver, const Plan& plan, Issuer& issuer, QmdEditor& editor, Progress& progress);

  // A held batch starts only when all of it is queued, so its kernels run back to back however slow the host is.
  // A function's first launch may make the driver wait for the GPU, so the first pass must not be held.
  enum class Start : uint8_t { held, atOnce };
  // Returns the steps' times from the batch's start. The GPU is idle before and after.
  std::vector<Interval> run(const Batch& batch, DeviceAddress staging, Start start);

  // How often the GPU gave up waiting for the host, and so ran work with gaps.
  uint64_t expiredHolds() const { return expiredHolds_; }
  const std::map<OperationId, Bytes>& qmds() const { return qmds_; }

 private:
  // What marks the completion of the batch's start, and of each step: a stamp where there is a QMD, or else an event.
  struct Marker {
    bool isStamped = false;
    Owned<CUevent> timed;
    Owned<CUevent> untimed;  // cheaper, for other streams to wait for a step that is stamped
    CUevent event() const { return isStamped ? untimed.get() : timed.get(); }
  };
  static constexpr size_t kStartMarker = kMostStepsPerBatch;

  CUstream streamOf(const Step& step) const;
  void begin(const Batch& batch, Start start);
  void issue(const Batch& batch, size_t index, DeviceAddress staging);
  bool isComplete(size_t index) const;
  void noteProgress(const Batch& batch, size_t issued);
  void awaitCompletion(const Batch& batch);
  Nanoseconds endOf(size_t index) const;
  std::vector<Interval> intervalsOf(const Batch& batch) const;

  const Driver& driver_;
  const Plan& plan_;
  Issuer& issuer_;
  QmdEditor& editor_;
  Progress& progress_;
  BuiltinKernels kernels_;
  std::vector<Owned<CUstream>> streams_;
  std::vector<bool> isAwaited_;  // by step: whether another stream waits for it
  std::vector<Marker> markers_;
  Owned<std::span<Stamp>> stamps_;
  Owned<std::span<GateFlags>> gate_;
  std::vector<CUstream> streamsInBatch_;
  std::map<OperationId, Bytes> qmds_;
  uint32_t ticket_ = 0;
  size_t completed_ = 0;
  uint64_t expiredHolds_ = 0;
};

}  // namespace gpurr
