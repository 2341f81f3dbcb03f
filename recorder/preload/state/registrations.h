// What a program registers with a shared CUDA runtime, mostly before main. A static runtime cannot be seen doing this;
// its images are known only from the driver's loads.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpurr::inline recorder {

struct Registration {
  std::string file;
  uint32_t kernels = 0;
  uint32_t variables = 0;
  std::vector<std::string> managedVariables;
};

// By the address of the fat binary's container.
std::optional<Registration> registrationOf(const void* container);

// The name, without folders, of the program or library that holds an address; empty if none does.
std::string fileHolding(const void* address);

}  // namespace gpurr::inline recorder
