// The passes that make one run: warming up, timing, watching blocks, and judging the results.
#pragma once

#include "replayer/hardware/passes.h"

namespace gpurr::inline replayer {

class Measurement : Immovable {
 public:
  // Warms up.
  Measurement(const Machine& machine, const Plan& plan, LoadedTrace& loaded, const HardwareOptions& options);

  void timeOnce(bool isVerified);
  // The last of them is verified.
  void repeat(uint32_t count) {
    for (uint32_t left = count; left > 0; --left) timeOnce(left == 1);
  }
  // Makes a pass only to show its results.
  void observe(const Observer& observer) { passes_.run(Passes::Kind::plain, observer); }
  // Makes more passes, while a difference might yet turn out to be the spread of a kernel that does not repeat.
  Verifier& settle();
  // So that what went wrong under new conditions is not taken for the spread of the passes before.
  void forgetResults();
  // Returns the repetitions since the last call, as a run.
  Run conclude(bool searchesForNondeterminism);
  // Call these last, in this order: no pass after them has clean times. The first loads code, which needs an idle GPU.
  void watchBlocks() { watcher_ = &passes_.watchBlocks(); }
  void addPlacement(Run& run);

  void skipSetUp() { passes_.skipSetUp(); }
  void runAsBackground() { passes_.run(Passes::Kind::background); }

 private:
  void addVerdict(RunInfo& info, bool searches);

  const Machine& machine_;
  const Plan& plan_;
  const HardwareOptions& options_;
  const RunInfo described_;
  Passes passes_;
  std::optional<Verifier> verifier_;
  BlockWatcher* watcher_ = nullptr;
  bool isSettled_ = false;
  Run run_;
  std::chrono::steady_clock::time_point lastSample_;
  std::optional<Diagnostic> culprit_;
};

}  // namespace gpurr::inline replayer
