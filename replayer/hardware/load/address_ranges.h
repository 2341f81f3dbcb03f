// Sets of addresses.
#pragma once

#include <algorithm>
#include <vector>

#include "gpu/ids.h"

namespace gpurr::inline replayer {

// Aligned and ascending; ranges that are no further apart than `slack` become one.
inline std::vector<AddressRange> covering(std::vector<AddressRange> ranges, uint64_t alignment, uint64_t slack = 0) {
  std::ranges::sort(ranges, {}, &AddressRange::start);
  std::vector<AddressRange> merged;
  for (const AddressRange& range : ranges) {
    const DeviceAddress start{roundDown(number(range.start), alignment)};
    const DeviceAddress end{roundUp(number(range.end()), alignment)};
    if (merged.empty() || start > merged.back().end() + slack) merged.push_back({start, 0});
    merged.back().size = std::max(merged.back().size, end - merged.back().start);
  }
  return merged;
}

}  // namespace gpurr::inline replayer
