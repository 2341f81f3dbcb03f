#include "replayer/candidate.h"

#include <filesystem>

#include "support/error.h"
#include "support/typed_text.h"
#include "support/units.h"

namespace gpurr::inline replayer {
namespace {

using Rule = NewExtent::Dimension::Rule;

constexpr const char* kSettings = "FILE@grid=G,block=B,shared=SIZE,kernel=GLOB,define=NAME=VALUE, or some of those";

void takeSetting(Candidate& candidate, std::string_view setting) {
  const size_t equals = setting.find('=');
  const std::string key = asKeyword(setting.substr(0, equals));
  const std::string value(equals == std::string_view::npos ? "" : trimmed(setting.substr(equals + 1)));
  if (value.empty()) throw badInput("'{}' has no value", setting).advising(kSettings);
  if (key == "grid") {
    candidate.grid = NewExtent::parse(value);
  } else if (key == "block") {
    candidate.block = NewExtent::parse(value);
  } else if (key == "shared") {
    const uint64_t bytes = parseUnsigned(value) == 0 ? 0 : parseSize(value);
    if (bytes > INT32_MAX) throw badInput("no GPU has {} of shared memory", formatSize(bytes));
    candidate.dynamicSharedBytes = static_cast<uint32_t>(bytes);
  } else if (key == "kernel") {
    candidate.kernel = value;
  } else if (key == "define") {
    candidate.macros.push_back(value);
  } else {
    throw badInput("'{}' is not a setting of a substitute", key).advising(kSettings);
  }
}

}  // namespace

NewExtent NewExtent::parse(std::string_view text) {
  const Error refusal = badInput("'{}' is not a grid or a block", text)
                            .advising("256, 16x8x2, or *2 and /2 for a dimension relative to the recorded one");
  const std::string lowered = asKeyword(text);
  const std::vector<std::string_view> parts = split(lowered, 'x');
  NewExtent extent;
  if (parts.size() > extent.dimensions.size()) throw Error(refusal);
  if (lowered.find_first_of("*/") != std::string::npos) extent.dimensions.fill({Rule::times});
  for (size_t axis = 0; axis < parts.size(); ++axis) {
    const std::string_view part = trimmed(parts[axis]);
    const Rule rule = part.starts_with('*') ? Rule::times : part.starts_with('/') ? Rule::dividedBy : Rule::is;
    const uint64_t value = parseUnsigned(part.substr(rule == Rule::is ? 0 : 1)).value_or(0);
    if (value == 0 || value > INT32_MAX) throw Error(refusal);
    extent.dimensions[axis] = {rule, static_cast<uint32_t>(value)};
  }
  return extent;
}

Dim3 NewExtent::applyTo(Dim3 recorded) const {
  const auto apply = [&](size_t axis, uint64_t before, uint64_t most) {
    const auto [rule, value] = dimensions[axis];
    const uint64_t now = rule == Rule::is ? value : rule == Rule::times ? before * value : divideUp(before, value);
    if (now > most) throw badInput("{} is too large for that dimension of a launch, which takes {}", now, most);
    return static_cast<uint32_t>(now);
  };
  return {apply(0, recorded.x, INT32_MAX), apply(1, recorded.y, UINT16_MAX), apply(2, recorded.z, UINT16_MAX)};
}

Candidate Candidate::parse(const std::string& text) {
  const size_t at = text.rfind('@');
  std::error_code ignored;
  const bool hasSettings =
      at != std::string::npos && text.find('=', at) != std::string::npos && !std::filesystem::exists(text, ignored);
  Candidate candidate{text, hasSettings ? text.substr(0, at) : text};
  if (!hasSettings) return candidate;
  for (const std::string_view setting : split(std::string_view(text).substr(at + 1), ','))
    takeSetting(candidate, setting);
  if (!candidate.macros.empty() && !candidate.isSource())
    throw badInput("{} is compiled already, so nothing can be defined in it", candidate.file);
  return candidate;
}

bool Candidate::isSource() const { return hasEnding(file, ".cu"); }

}  // namespace gpurr::inline replayer
