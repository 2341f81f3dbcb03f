// Makes notes: notes.push_back(diagnostics::partitionWidened("33", 33, 34)). diagnostics.def has the sentences.
#pragma once

#include "support/notes.h"

namespace gpurr {

enum class DiagnosticCode : uint16_t {
#define GPURR_DIAGNOSTIC(code, sentence) code,
#include "support/diagnostics.def"
#undef GPURR_DIAGNOSTIC
};

namespace diagnostics {

constexpr size_t slotsIn(std::string_view sentence) {
  size_t slots = 0;
  for (const char character : sentence) slots += character == '{' ? 1 : 0;
  return slots;
}

template <size_t kSlots>
struct Maker {
  DiagnosticCode code;

  template <class... Args>
    requires(sizeof...(Args) == kSlots)
  Diagnostic operator()(const Args&... arguments) const {
    return {code, {argumentOf(arguments)...}};
  }

 private:
  template <class T>
  static Diagnostic::Argument argumentOf(const T& value) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<int64_t>(value);
    } else {
      return asPhrase(value);
    }
  }
};

#define GPURR_DIAGNOSTIC(code, sentence) inline constexpr Maker<slotsIn(sentence)> code{DiagnosticCode::code};
#include "support/diagnostics.def"
#undef GPURR_DIAGNOSTIC

}  // namespace diagnostics
}  // namespace gpurr
