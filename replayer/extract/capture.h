// One launch with all the memory that it needs, and what it makes of that.
#pragma once

#include "replayer/stepping/stepped_job.h"

namespace gpurr::inline replayer {

struct Capture {
  struct Stretch {
    AllocationId allocation{};
    uint64_t offset = 0;
    Bytes bytes;
  };
  // How far the numbers of a result may be from the expected ones, whatever their size.
  struct Noise {
    Tolerance::Type type{};
    double bound = 0;
  };
  // It lies within one input.
  struct Result : Stretch {
    std::optional<Noise> noise;
    bool canBeChecked = true;
  };

  const Trace& trace;
  OperationId operation{};
  std::vector<AllocationId> buffers;  // by address; zeros wherever no input lies
  std::vector<Stretch> inputs;
  std::vector<Result> results;
  std::vector<Texture> textures;  // by handle
  std::string fault;              // as a sentence; a launch that faults has no results
  Notes notes;

  const Launch& launch() const { return *trace[operation].as<Launch>(); }
  const Function& function() const { return trace[launch().function]; }
  DeviceAddress addressOf(const Stretch& stretch) const {
    return trace[stretch.allocation].range.start + stretch.offset;
  }
};

// Replays the job's one trace up to the launch, as it was recorded.
Capture captureLaunch(SteppedJob& job, OperationId launch);

}  // namespace gpurr::inline replayer
