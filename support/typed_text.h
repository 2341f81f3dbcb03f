// Words as people type them, where the case of letters means nothing.
#pragma once

#include <algorithm>
#include <string>

#include "support/text.h"

namespace gpurr {

// Trimmed, and with its ASCII letters in lower case.
inline std::string asKeyword(std::string_view text) {
  std::string word(trimmed(text));
  std::ranges::transform(word, word.begin(), [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  });
  return word;
}

// `ending` is in lower case.
inline bool hasEnding(std::string_view path, std::string_view ending) { return asKeyword(path).ends_with(ending); }

}  // namespace gpurr
