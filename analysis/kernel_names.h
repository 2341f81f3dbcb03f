// The names by which a pattern may select a kernel.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/kernel_name.h"

namespace gpurr {

inline std::vector<std::string> spellingsOf(const std::string& symbol) {
  return {symbol, demangledName(symbol), shortName(symbol, SIZE_MAX), baseName(symbol)};
}

}  // namespace gpurr
