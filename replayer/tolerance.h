// How far the floating-point results of new code may be from the recorded ones.
#pragma once

#include "support/basics.h"

namespace gpurr::inline replayer {

struct Tolerance {
  enum class Type : uint8_t { f16, bf16, f32, f64 };

  Type type = Type::f32;
  double bound = 0;  // on the difference; relative where the expected value is above 1

  // From "f32:1e-5".
  static Tolerance parse(std::string_view text);
};

// A trace does not know what type its memory has. So each eight bytes must be close when read as one of those given.
bool areClose(ByteView actual, ByteView expected, std::span<const Tolerance> tolerances);

}  // namespace gpurr::inline replayer
