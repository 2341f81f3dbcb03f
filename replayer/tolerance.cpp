#include "replayer/tolerance.h"

#include <charconv>

#include "replayer/float_encoding.h"
#include "support/error.h"
#include "support/text.h"

namespace gpurr::inline replayer {

Tolerance Tolerance::parse(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  const auto* encoding = std::ranges::find(kFloatEncodings, parts.front(), &FloatEncoding::name);
  double bound = -1;
  const char* end = std::from_chars(parts.back().begin(), parts.back().end(), bound).ptr;
  if (parts.size() != 2 || encoding == kFloatEncodings.end() || end != parts.back().end() || !std::isfinite(bound) ||
      bound < 0) {
    throw badInput("'{}' is not a tolerance", text).advising("f16, bf16, f32 or f64, and a bound, as in f32:1e-5");
  }
  return {static_cast<Type>(encoding - kFloatEncodings.begin()), bound};
}

bool areClose(ByteView actual, ByteView expected, std::span<const Tolerance> tolerances) {
  if (actual.size() != expected.size()) return false;
  for (size_t at = 0; at < actual.size(); at += sizeof(uint64_t)) {
    const uint64_t ours = wordAt(actual, at);
    const uint64_t theirs = wordAt(expected, at);
    const auto accepts = [&](const Tolerance& one) { return errorBetween(ours, theirs, one.type) <= one.bound; };
    if (ours != theirs && std::ranges::none_of(tolerances, accepts)) return false;
  }
  return true;
}

}  // namespace gpurr::inline replayer
