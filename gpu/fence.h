// How `gpurr run` tells the processes that it starts which TPCs they may use.
#pragma once

#include <string>

#include "gpu/discovery.h"
#include "gpu/qmd.h"
#include "gpu/topology.h"

namespace gpurr::inline gpu {

constexpr const char* kFenceVariable = "GPURR_FENCE";
// The driver loads the library that this names into any process that initialises CUDA.
constexpr const char* kInjectionVariable = "CUDA_INJECTION64_PATH";
// NVTX does the same with this one.
constexpr const char* kNvtxVariable = "NVTX_INJECTION64_PATH";

// It holds the topology too, which cannot be measured from within cuInit.
struct Fence {
  // Gives some launches a mask in place of the fence's own.
  struct Rule {
    enum class Kind : uint8_t { stream, range, kernel };  // a later kind wins

    Kind kind = Kind::range;
    std::string glob;  // of a stream's number, an NVTX range's name or a kernel's
    TpcMask mask;
  };

  DeviceUuid gpu{};
  Device device;
  TpcMask mask;
  std::vector<Rule> rules;  // within a kind, the last wins

  bool has(Rule::Kind kind) const;
  std::string encode() const;
  static Fence decode(std::string_view text);
};

}  // namespace gpurr::inline gpu
