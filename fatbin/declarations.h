// The kernels and variables of a cubin or of PTX.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpurr::fatbin {

// Sizes are in bytes.
struct Resources {
  uint32_t registers = 0;
  uint64_t stack = 0;     // per thread; local arrays and spills are here
  uint64_t local = 0;     // per thread, outside the stack
  uint64_t shared = 0;    // static; from sm_90 on a linked cubin adds what the driver reserves, unless it is zero
  uint64_t constant = 0;  // bank 0: the driver's part and the parameters
};

struct KernelParameter {
  std::optional<uint32_t> offset;  // PTX has none, since it can depend on the GPU
  uint64_t size = 0;
};

using Extent = std::array<uint32_t, 3>;

struct LaunchBounds {
  std::optional<Extent> maxThreads;       // __launch_bounds__; only the product counts
  std::optional<Extent> requiredThreads;  // __block_size__
  std::optional<Extent> cluster;          // __cluster_dims__, in blocks
  std::optional<uint32_t> maxClusterBlocks;
};

struct Kernel {
  std::string name;
  std::optional<Resources> resources;  // PTX has none before it is compiled
  std::vector<KernelParameter> parameters;
  LaunchBounds bounds;
};

struct Variable {
  enum class Space : uint8_t { device, constant, managed };

  std::string name;
  uint64_t size = 0;
  Space space = Space::device;
  bool operator==(const Variable&) const = default;
};

struct Declarations {
  std::vector<Kernel> kernels;
  std::vector<Variable> variables;
};

}  // namespace gpurr::fatbin
