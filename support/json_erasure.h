// Empties strings that a program is known to write without escaping them, so that the rest of its JSON can be read.
#pragma once

#include <string>
#include <string_view>

namespace gpurr {

// What stands between `open` and `close` is dropped, unless it holds `keptIfHolding` or is very long.
struct JsonErasure {
  std::string_view open;
  std::string_view close;
  std::string_view keptIfHolding;
};

class JsonEraser {
 public:
  explicit JsonEraser(const JsonErasure& erasure) : erasure_(erasure) {}

  // Takes the next piece of the text, and returns as much as is settled. Lines keep their numbers.
  std::string pass(std::string_view piece, bool isLast);

 private:
  JsonErasure erasure_;
  std::string held_;
};

}  // namespace gpurr
