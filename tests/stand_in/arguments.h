// How a kernel that runs on the host gets at its arguments.
#pragma once

#include "virtual_device/gpu.h"

namespace gpurr::virtual_device {

template <class T>
T argument(const KernelRun& run, size_t index) {
  return loadUnaligned<T>(&run.arguments[run.function->parameters.at(index).offset]);
}

// Faults as the GPU would, if a pointer does not lead to that many elements.
template <class T>
T* checked(const KernelRun& run, T* pointer, size_t count = 1) {
  run.memory.view({addressOf(pointer), count * sizeof(T)});
  return pointer;
}

}  // namespace gpurr::virtual_device
