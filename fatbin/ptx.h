// The declarations in a PTX module. Instructions are not read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fatbin/declarations.h"

namespace gpurr {

struct PtxVariable {
  std::string name;
  uint64_t size = 0;
  uint64_t alignment = 1;
};

struct PtxKernel {
  std::string name;
  std::vector<PtxVariable> parameters;
  fatbin::LaunchBounds bounds;
};

struct PtxModule {
  std::string version;  // "8.0"
  std::string target;   // "sm_90a"
  std::vector<PtxKernel> kernels;
  std::vector<PtxVariable> variables;         // in global or constant memory
  std::vector<fatbin::Variable> definitions;  // those of them that are not .extern, each with its space
};

bool startsAsPtx(std::string_view text);

// Throws if the text is not PTX. `offset` says where it is in its file, for messages.
PtxModule parsePtx(std::string_view text, uint64_t offset = 0);

}  // namespace gpurr
