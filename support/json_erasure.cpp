#include "support/json_erasure.h"

#include <algorithm>

#include "support/basics.h"

namespace gpurr {

std::string JsonEraser::pass(std::string_view piece, bool isLast) {
  constexpr size_t kLongest = 256 * kKiB;
  constexpr size_t kNone = std::string_view::npos;
  const auto& [open, close, keptIfHolding] = erasure_;
  held_ += piece;
  std::string_view rest = held_;
  std::string settled;
  const auto settle = [&](size_t bytes) {
    settled += rest.substr(0, bytes);
    rest.remove_prefix(bytes);
  };
  for (size_t start = rest.find(open); start != kNone; start = rest.find(open)) {
    settle(start);
    std::string_view inside = rest.substr(open.size(), kLongest);
    const size_t next = inside.find(open);
    const size_t end = inside.substr(0, next).find(close);
    if (end == kNone && next == kNone && inside.size() < kLongest && !isLast) break;
    settle(open.size());
    inside = inside.substr(0, end);
    if (end == kNone || inside.find(keptIfHolding) != kNone) continue;
    rest.remove_prefix(end);
    settle(close.size());
    settled.append(std::ranges::count(inside, '\n'), '\n');
  }
  // The last bytes may be the start of an opening.
  if (!rest.starts_with(open)) settle(isLast ? rest.size() : rest.size() - std::min(rest.size(), open.size()));
  held_ = std::string(rest);
  return settled;
}

}  // namespace gpurr
