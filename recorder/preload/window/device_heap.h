// The heap of malloc() in kernels. The driver offers no way to find, save or restore it.
#pragma once

#include "recorder/preload/window/window.h"

namespace gpurr::inline recorder {

// When a window opens, with its context current. A replay starts with an empty heap, which is right only if no kernel
// has used it yet; and the driver refuses to set the heap's size, even to what it is, once one has.
inline void markUsedHeap(const Driver& driver, const Window& window) {
  size_t bytes = 0;
  if (window.withData() && driver.ctxGetLimit.succeeds(&bytes, CU_LIMIT_MALLOC_HEAP_SIZE) &&
      driver.ctxSetLimit.attempt(CU_LIMIT_MALLOC_HEAP_SIZE, bytes) == CUDA_ERROR_INVALID_VALUE) {
    window.outbox().lose(Harm::work, "kernels used malloc() before the window, and their heap is not recorded");
  }
}

}  // namespace gpurr::inline recorder
