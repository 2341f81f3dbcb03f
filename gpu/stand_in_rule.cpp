#include "gpu/stand_in_rule.h"

#include <algorithm>
#include <map>

#include "gpu/kernel_name.h"
#include "support/error.h"
#include "support/text.h"

namespace gpurr::inline gpu {

StandInRule StandInRule::parse(std::string_view text) {
  constexpr uint64_t kLargest = 1 << 16;
  const auto refusal = [&] {
    return badInput("'{}' is no rule for a stand-in", text)
        .advising("'my_reduce*', or 'my_reduce*=in:0,out:1,bytes:2*4' where argument 2 counts elements of 4 bytes");
  };
  const auto numberIn = [&](std::string_view digits) {
    const uint64_t value = parseUnsigned(trimmed(digits)).value_or(kLargest);
    if (value >= kLargest) throw refusal();
    return static_cast<uint32_t>(value);
  };
  const std::vector<std::string_view> halves = split(text, '=');
  if (halves.empty() || halves.size() > 2 || trimmed(halves.front()).empty() || text.find('\n') != text.npos)
    throw refusal();
  StandInRule rule{std::string(trimmed(halves.front()))};
  if (halves.size() == 1) return rule;

  std::map<std::string_view, std::string_view> values;
  for (const std::string_view part : split(halves.back(), ',')) {
    const std::vector<std::string_view> pair = split(part, ':');
    if (pair.size() != 2 || !values.emplace(trimmed(pair.front()), pair.back()).second) throw refusal();
  }
  const std::vector<std::string_view> factors = split(values["bytes"], '*');
  if (factors.empty() || factors.size() > 2) throw refusal();
  rule.arguments = {numberIn(values["in"]), numberIn(values["out"]), numberIn(factors.front()),
                    factors.size() == 2 ? numberIn(factors.back()) : 1};
  if (values.size() != 3 || rule.arguments->elementBytes == 0) throw refusal();
  return rule;
}

std::optional<StandInRule::Arguments> StandInRule::knownArgumentsOf(std::string_view symbol) {
  // The all-reduce of vLLM, which SGLang shares. It counts packs of 16 bytes.
  if (symbol.find("cross_device_reduce_") == symbol.npos) return std::nullopt;
  return Arguments{.input = 0, .output = 3, .count = 5, .elementBytes = 16, .rank = 4};
}

bool StandInRule::matches(const std::string& symbol) const {
  return std::ranges::any_of(spellingsOf(symbol), [&](const std::string& name) { return matchesGlob(glob, name); });
}

}  // namespace gpurr::inline gpu
