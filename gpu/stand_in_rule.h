// Names kernels that talk to other GPUs, and says which of their arguments are the buffers.
#pragma once

#include <optional>
#include <string>

#include "support/basics.h"

namespace gpurr::inline gpu {

struct StandInRule {
  // Positions among the kernel's arguments, from 0.
  struct Arguments {
    uint32_t input = 0;
    uint32_t output = 0;
    uint32_t count = 0;
    uint64_t elementBytes = 1;
    std::optional<uint32_t> rank;  // if so, `input` points to a table of every rank's input
  };

  // GLOB, or GLOB=in:N,out:N,bytes:N with an optional *SIZE. Throws if it is neither.
  static StandInRule parse(std::string_view text);
  // For the kernels whose arguments gpurr knows.
  static std::optional<Arguments> knownArgumentsOf(std::string_view symbol);

  bool matches(const std::string& symbol) const;

  std::string glob;
  std::optional<Arguments> arguments;
};

}  // namespace gpurr::inline gpu
