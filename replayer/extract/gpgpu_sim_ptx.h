// Cuts PTX down to what GPGPU-Sim 4.2 can run. It parses every kernel of a file, and stops at anything that it does not
// know; on some instructions it computes wrong results without a word.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace gpurr::inline replayer {

struct GpgpuSimPtx {
  std::string text;  // the kernel, and the functions and variables that it uses
  uint32_t architecture = 0;
  std::set<std::string> variables;
  std::set<std::string> unsupported;  // instructions, registers and functions, by name
  bool roundsFloats = false;
  bool usesGenericAddresses = false;  // of shared or local memory
};

GpgpuSimPtx ptxForGpgpuSim(std::string_view ptx, const std::string& kernel);

}  // namespace gpurr::inline replayer
