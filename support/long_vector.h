// Growing a vector to millions of entries.
#pragma once

#include <vector>

namespace gpurr {

// Reserves far ahead: untouched pages cost nothing, while moving a long vector each time that it doubles is slow.
template <class T>
void appendToLong(std::vector<T>& entries, T&& entry) {
  constexpr size_t kLong = 1 << 16;
  if (entries.size() == kLong) entries.reserve(16 * kLong);
  entries.push_back(std::forward<T>(entry));
}

}  // namespace gpurr
