// Code to try in place of a recorded kernel, and how it wants to be launched.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "gpu/launch_shape.h"

namespace gpurr::inline replayer {

// A grid or a block. Each dimension is given, or is a multiple or a part of the recorded one.
struct NewExtent {
  struct Dimension {
    enum class Rule : uint8_t { is, times, dividedBy } rule = Rule::is;
    uint32_t value = 1;
  };
  std::array<Dimension, 3> dimensions;

  // From "128", "16x8" or "*1x/2". Dimensions that are left out are 1, or stay as recorded if the others are relative.
  static NewExtent parse(std::string_view text);
  // A part is rounded up. Throws if the result is too large for any GPU.
  Dim3 applyTo(Dim3 recorded) const;
};

struct Candidate {
  std::string name;    // as it was spelt
  std::string file;    // a library, program, fat binary, cubin, PTX or CUDA source
  std::string kernel;  // a glob; empty for every kernel that matches a recorded one
  std::optional<NewExtent> grid;
  std::optional<NewExtent> block;
  std::optional<uint32_t> dynamicSharedBytes;
  std::vector<std::string> macros;  // NAME=VALUE, for CUDA source

  // From FILE or FILE@KEY=VALUE,KEY=VALUE. A file's name may hold an @ too.
  static Candidate parse(const std::string& text);

  bool hasOwnShape() const { return grid || block || dynamicSharedBytes; }
  bool isSource() const;
};

}  // namespace gpurr::inline replayer
