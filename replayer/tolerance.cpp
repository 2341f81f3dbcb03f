#include "replayer/tolerance.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "support/error.h"
#include "support/text.h"

namespace gpurr::inline replayer {
namespace {

struct Encoding {
  std::string_view name;
  int exponentBits = 0;
  int fractionBits = 0;

  int bits() const { return 1 + exponentBits + fractionBits; }
};

// In the order of Tolerance::Type.
constexpr auto kEncodings = std::to_array<Encoding>({{"f16", 5, 10}, {"bf16", 8, 7}, {"f32", 8, 23}, {"f64", 11, 52}});

struct Number {
  double value = 0;
  bool isSubnormal = false;
};

// Of the lowest bits.
Number decode(uint64_t bits, const Encoding& encoding) {
  const int most = (1 << encoding.exponentBits) - 1;
  const auto exponent = static_cast<int>(bits >> encoding.fractionBits & most);
  const uint64_t one = uint64_t{1} << encoding.fractionBits;
  const uint64_t fraction = bits & (one - 1);
  double size = std::ldexp(static_cast<double>(exponent > 0 ? one + fraction : fraction),
                           std::max(exponent, 1) - most / 2 - encoding.fractionBits);
  if (exponent == most) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return {(bits >> (encoding.bits() - 1) & 1) != 0 ? -size : size, exponent == 0 && fraction != 0};
}

bool wordsAreClose(uint64_t actual, uint64_t expected, const Tolerance& tolerance) {
  const Encoding& encoding = kEncodings[number(tolerance.type)];
  for (int shift = 0; shift < 64; shift += encoding.bits()) {
    const Number ours = decode(actual >> shift, encoding);
    const Number theirs = decode(expected >> shift, encoding);
    if (ours.value == theirs.value || (std::isnan(ours.value) && std::isnan(theirs.value))) continue;
    // Small integers read as subnormal numbers, which would all be close. Only f16 has real ones that are common.
    if ((ours.isSubnormal || theirs.isSubnormal) && tolerance.type != Tolerance::Type::f16) return false;
    const bool isWithin =
        std::abs(ours.value - theirs.value) <= tolerance.bound * std::max(1.0, std::abs(theirs.value));
    if (!isWithin || std::isinf(theirs.value)) return false;
  }
  return true;
}

}  // namespace

Tolerance Tolerance::parse(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  const auto* encoding = std::ranges::find(kEncodings, parts.front(), &Encoding::name);
  double bound = -1;
  const char* end = std::from_chars(parts.back().begin(), parts.back().end(), bound).ptr;
  if (parts.size() != 2 || encoding == kEncodings.end() || end != parts.back().end() || !std::isfinite(bound) ||
      bound < 0) {
    throw badInput("'{}' is not a tolerance", text).advising("f16, bf16, f32 or f64, and a bound, as in f32:1e-5");
  }
  return {static_cast<Type>(encoding - kEncodings.begin()), bound};
}

bool areClose(ByteView actual, ByteView expected, std::span<const Tolerance> tolerances) {
  if (actual.size() != expected.size()) return false;
  for (size_t at = 0; at < actual.size(); at += sizeof(uint64_t)) {
    uint64_t ours = 0;
    uint64_t theirs = 0;
    std::memcpy(&ours, &actual[at], std::min(sizeof ours, actual.size() - at));
    std::memcpy(&theirs, &expected[at], std::min(sizeof ours, actual.size() - at));
    const auto accepts = [&](const Tolerance& tolerance) { return wordsAreClose(ours, theirs, tolerance); };
    if (ours != theirs && std::ranges::none_of(tolerances, accepts)) return false;
  }
  return true;
}

}  // namespace gpurr::inline replayer
