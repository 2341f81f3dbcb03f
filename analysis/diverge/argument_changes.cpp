#include "analysis/diverge/argument_changes.h"

#include "replayer/float_encoding.h"
#include "support/text.h"

namespace gpurr::inline analysis {
namespace {

constexpr size_t kMostNamed = 3;

std::string describe(Dim3 extent) { return format("{}x{}x{}", extent.x, extent.y, extent.z); }

}  // namespace

ArgumentChanges changesBetween(const PausedReplay& before, const PausedReplay& after) {
  const Launch& one = before.launch();
  const Launch& other = after.launch();
  std::vector<std::string> certain;
  std::vector<std::string> inStructs;
  const auto note = [&](std::string_view what, const std::string& was, const std::string& is) {
    if (was != is) certain.push_back(format("{}: {} -> {}", what, was, is));
  };
  note("grid", describe(one.grid), describe(other.grid));
  note("block", describe(one.block), describe(other.block));
  note("dynamic shared bytes", std::to_string(one.dynamicSharedBytes), std::to_string(other.dynamicSharedBytes));

  const auto ours = before.pointersIn(one.arguments);
  const auto theirs = after.pointersIn(other.arguments);
  const std::vector<Parameter>& parameters = before.trace()[one.function].parameters;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const auto [offset, size] = parameters[index];
    const bool isStruct = size > sizeof(uint64_t);
    const size_t width = isStruct ? sizeof(uint32_t) : size;
    const size_t end = std::min({size_t{offset} + size, one.arguments.size(), other.arguments.size()});
    for (size_t at = offset; at < end; at += width) {
      const size_t word = roundDown(at, sizeof(uint64_t));
      const ByteView was = ByteView(one.arguments).subspan(at, std::min(width, end - at));
      const ByteView is = ByteView(other.arguments).subspan(at, was.size());
      if (std::ranges::equal(was, is) || (ours.contains(word) && theirs.contains(word))) continue;
      (isStruct ? inStructs : certain)
          .push_back(format("argument {}{}: {} -> {}", index, isStruct ? format(", byte {}", at - offset) : "",
                            guessNumber(was), guessNumber(is)));
    }
  }
  return {joinedAtMost(kMostNamed, certain, "; "), joinedAtMost(kMostNamed, inStructs, "; ")};
}

}  // namespace gpurr::inline analysis
