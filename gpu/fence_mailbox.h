// How a running process is given another fence: through a file in its memory, which the sender finds under /proc.
#pragma once

#include <sys/types.h>

#include "gpu/fence.h"
#include "support/mapping.h"

namespace gpurr::inline gpu {

class FenceMailbox {
 public:
  FenceMailbox();

  // The latest one, if any came since the last call. Without one, this is a load from memory.
  std::optional<Fence> take();

 private:
  File file_;
  Mapping letter_;
  uint64_t taken_ = 0;
};

// Throws unless the process has a mailbox, and follows the NVTX ranges and streams that the fence has rules for.
void sendFence(pid_t process, const Fence& fence);

}  // namespace gpurr::inline gpu
