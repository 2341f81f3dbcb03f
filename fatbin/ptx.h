// The declarations in a PTX module. Instructions are not read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpurr {

struct PtxVariable {
  std::string name;
  uint64_t size = 0;
  uint64_t alignment = 1;
};

struct PtxKernel {
  std::string name;
  std::vector<PtxVariable> parameters;
};

struct PtxModule {
  std::string version;  // "8.0"
  std::string target;   // "sm_90a"
  std::vector<PtxKernel> kernels;
  std::vector<PtxVariable> variables;  // in global or constant memory
};

// Throws if the text is not PTX.
PtxModule parsePtx(std::string_view text);

}  // namespace gpurr
