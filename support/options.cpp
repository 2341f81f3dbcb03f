#include "support/options.h"

#include <algorithm>
#include <array>

#include "support/basics.h"

namespace gpurr {
namespace {

constexpr auto kNames = std::to_array<std::string_view>({
#define GPURR_OPTION(enumerator, name) name,
#include "support/options.def"
#undef GPURR_OPTION
});

}  // namespace

std::string_view nameOf(Option option) { return kNames.at(number(option)); }

std::optional<Option> optionNamed(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  return found == kNames.end() ? std::nullopt : std::optional(static_cast<Option>(found - kNames.begin()));
}

}  // namespace gpurr
