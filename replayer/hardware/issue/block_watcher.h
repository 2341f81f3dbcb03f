// Notes where the blocks of a plan's launches run, a batch at a time.
#pragma once

#include "driver/block_stubs.h"
#include "replayer/hardware/issue/batches.h"
#include "replayer/hardware/issue/qmd_editor.h"
#include "support/notes.h"

namespace gpurr::inline replayer {

class BlockWatcher {
 public:
  // `programs` is by step: where its kernel's code is.
  BlockWatcher(const Driver& driver, const Plan& plan, std::span<const Batch> batches, std::vector<uint64_t> programs);

  // Sends a step's blocks through a stub.
  void addDetour(const Batch& batch, size_t index, QmdEdits& edits) const;

  // Both need an idle GPU. Intervals count from `originNs` on the GPU's clock.
  void begin(const Batch& batch);
  // Throws a finding if a block is missing, or ran outside its partition.
  void collect(const Batch& batch, std::span<const Interval> intervals, uint64_t originNs);

  std::map<OperationId, BlockPlacement> takePlacement() { return std::move(placement_); }

 private:
  uint64_t blocksOf(const Step& step) const;
  BlockPlacement placementOf(const Step& step, std::span<const BlockStubs::Note> notes, uint64_t startNs) const;

  const Driver& driver_;
  const Plan& plan_;
  std::vector<uint64_t> programs_;
  BlockStubs stubs_;
  Owned<CUstream> stream_;
  Owned<DeviceAddress> notes_;
  uint64_t blocksInBatch_ = 0;
  std::map<OperationId, BlockPlacement> placement_;
};

}  // namespace gpurr::inline replayer
