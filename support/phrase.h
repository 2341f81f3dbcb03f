// Text for a user that may name options. The library does not know how its caller spells an option: the command line
// has flags, and a script has keyword arguments.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "support/format.h"

namespace gpurr {

// Defined in support/options.h, so that a new one recompiles only the files that name options.
enum class Option : uint8_t;

// `value` is empty if the option is named without one.
using Spelling = std::string (*)(Option option, std::string_view value);

// The library's own spelling: "watchdog", or "partition=32/packed".
std::string plainSpelling(Option option, std::string_view value);

class Phrase {
 public:
  struct Piece {
    std::string text;  // with an option, its value
    std::optional<Option> option;
    bool operator==(const Piece&) const = default;
  };

  Phrase() = default;
  // NOLINTBEGIN(google-explicit-constructor): text and options are phrases
  Phrase(std::string text);
  Phrase(const char* text) : Phrase(std::string(text)) {}
  Phrase(Option option, std::string value = {}) : pieces_{{std::move(value), option}} {}
  // NOLINTEND(google-explicit-constructor)

  // Each "{}" of the pattern takes the next argument.
  static Phrase filledIn(std::string_view pattern, std::initializer_list<Phrase> arguments);

  Phrase& operator+=(const Phrase& more);
  bool empty() const { return pieces_.empty(); }
  const std::vector<Piece>& pieces() const { return pieces_; }
  std::string text(Spelling spelling = plainSpelling) const;
  bool operator==(const Phrase&) const = default;

 private:
  std::vector<Piece> pieces_;
};

template <class T>
Phrase asPhrase(const T& value) {
  if constexpr (std::is_convertible_v<const T&, Phrase>) {
    return value;
  } else {
    return gpurr::format("{}", value);
  }
}

// Like format(), with plain "{}" only: phrase("a longer {}", Option::watchdog).
template <class... Args>
Phrase phrase(std::string_view pattern, const Args&... arguments) {
  return Phrase::filledIn(pattern, {asPhrase(arguments)...});
}

}  // namespace gpurr
