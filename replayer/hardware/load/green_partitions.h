// The green contexts that stand for partitions. The driver takes only a number of SMs, and chooses them itself.
#pragma once

#include <functional>
#include <map>

#include "driver/green_contexts.h"
#include "gpu/partition.h"
#include "support/notes.h"

namespace gpurr::inline replayer {

class GreenPartitions : Immovable {
 public:
  // Finds the SMs on which a green context's blocks run.
  using Probe = std::function<std::vector<SmId>(CUgreenCtx)>;

  GreenPartitions(const Context& context, Probe probe) : context_(context), probe_(std::move(probe)) { beginSetting(); }

  // Within one setting, partitions that were asked for apart stay apart, as long as there are SMs left.
  void beginSetting();
  // Adds a note where they could not be kept apart.
  std::vector<SmId> grant(const Partition& asked, Notes& notes);

  // Null unless those SMs were granted.
  CUgreenCtx contextOf(const Partition& granted) const;
  Owned<CUstream> createStream(CUgreenCtx green, int priority) const {
    return splitters_.back()->createStream(green, priority);
  }

 private:
  const Context& context_;
  Probe probe_;
  std::vector<std::unique_ptr<GreenContexts>> splitters_;      // one for each setting
  std::map<std::vector<SmId>, std::vector<SmId>> grantedFor_;  // in this setting
  std::map<uint32_t, std::vector<SmId>> grantedOfWholeGpu_;    // by the number asked for
  std::map<std::vector<SmId>, CUgreenCtx> contextOf_;
};

}  // namespace gpurr::inline replayer
