// A loaded job that can also stop before a launch, try it, and show what it did to memory.
#pragma once

#include "replayer/backend.h"

namespace gpurr::inline replayer {

// kPieceBytes of an allocation, or what is left of it.
struct PieceId {
  AllocationId allocation{};
  uint32_t index = 0;
  auto operator<=>(const PieceId&) const = default;
};

struct MemoryPiece {
  PieceId id;
  uint64_t checksum = 0;  // comparable only within one loaded job
  Bytes bytes;            // in which pointers to module globals are the recorded ones
};

struct StepRequest {
  enum class Kind : uint8_t {
    advance,  // runs the first member's work before `operation`, under the first prepared setting
    attempt,  // runs the launch that is next, with zeros in `pieces`, and gives the pieces that it changed
    read,     // gives `pieces` as they are before that launch
    write,    // replaces `pieces` before that launch
  };

  Kind kind = Kind::advance;
  OperationId operation{};
  // These three are for an attempt. Each starts from the same memory. An advance keeps what the last one did, if that
  // was of the first member and setting and without zeros, and otherwise runs the launch again.
  uint32_t member = 0;
  uint32_t setting = 0;
  bool withBytes = false;
  std::vector<MemoryPiece> pieces;
};

struct StepReply {
  std::vector<MemoryPiece> pieces;
  uint64_t unlikeRecording = 0;  // allocations so far that failed their check, without those that the host writes to
};

class SteppedJob : public LoadedJob {
 public:
  using LoadedJob::LoadedJob;

  // Needs prepare(), after which it starts at the window's start. run() ends the stepping, and so does any error.
  virtual StepReply step(const StepRequest& request) = 0;
};

}  // namespace gpurr::inline replayer
