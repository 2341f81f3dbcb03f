// Reads bits as floating-point numbers of the types that a tolerance can name.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "replayer/tolerance.h"
#include "support/format.h"

namespace gpurr::inline replayer {

struct FloatEncoding {
  struct Number {
    double value = 0;
    bool isSubnormal = false;
  };

  std::string_view name;
  int exponentBits = 0;
  int fractionBits = 0;

  int bits() const { return 1 + exponentBits + fractionBits; }

  // Of the lowest bits.
  Number decode(uint64_t word) const {
    const int most = (1 << exponentBits) - 1;
    const auto exponent = static_cast<int>(word >> fractionBits & most);
    const uint64_t one = uint64_t{1} << fractionBits;
    const uint64_t fraction = word & (one - 1);
    double size = std::ldexp(static_cast<double>(exponent > 0 ? one + fraction : fraction),
                             std::max(exponent, 1) - most / 2 - fractionBits);
    if (exponent == most) size = fraction == 0 ? HUGE_VAL : std::nan("");
    return {(word >> (bits() - 1) & 1) != 0 ? -size : size, exponent == 0 && fraction != 0};
  }
};

// In the order of Tolerance::Type.
constexpr auto kFloatEncodings =
    std::to_array<FloatEncoding>({{"f16", 5, 10}, {"bf16", 8, 7}, {"f32", 8, 23}, {"f64", 11, 52}});

inline const FloatEncoding& encodingOf(Tolerance::Type type) { return kFloatEncodings[number(type)]; }

// The largest error among the numbers in eight bytes, as a tolerance bounds it. Infinite if no bound could cover it.
inline double errorBetween(uint64_t actual, uint64_t expected, Tolerance::Type type) {
  const FloatEncoding& encoding = encodingOf(type);
  double largest = 0;
  for (int shift = 0; shift < 64; shift += encoding.bits()) {
    const FloatEncoding::Number ours = encoding.decode(actual >> shift);
    const FloatEncoding::Number theirs = encoding.decode(expected >> shift);
    if (ours.value == theirs.value || (std::isnan(ours.value) && std::isnan(theirs.value))) continue;
    // Small integers read as subnormal numbers, which would all be close. Only f16 has real ones that are common.
    if ((ours.isSubnormal || theirs.isSubnormal) && type != Tolerance::Type::f16) return HUGE_VAL;
    if (!std::isfinite(ours.value) || !std::isfinite(theirs.value)) return HUGE_VAL;
    largest = std::max(largest, std::abs(ours.value - theirs.value) / std::max(1.0, std::abs(theirs.value)));
  }
  return largest;
}

// Zeros stand for what lies beyond the end.
inline uint64_t wordAt(ByteView bytes, size_t offset) {
  uint64_t word = 0;
  if (offset + sizeof word <= bytes.size()) return loadUnaligned<uint64_t>(&bytes[offset]);
  std::memcpy(&word, &bytes[offset], bytes.size() - offset);
  return word;
}

// A trace does not know an argument's type. Up to eight bytes that would be a tiny or huge float are taken for an
// integer.
inline std::string guessNumber(ByteView bytes) {
  const uint64_t word = wordAt(bytes, 0);
  const double real =
      encodingOf(bytes.size() == sizeof(double) ? Tolerance::Type::f64 : Tolerance::Type::f32).decode(word).value;
  return std::abs(real) > 1e-20 && std::abs(real) < 1e20 ? format("{:#x} ({:g})", word, real) : std::to_string(word);
}

}  // namespace gpurr::inline replayer
