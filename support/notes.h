// What a result has to say beside its numbers. support/diagnostics.h makes these.
#pragma once

#include <variant>

#include "support/phrase.h"

namespace gpurr {

// Defined in support/diagnostics.h, so that a new one recompiles only the files that make or test notes.
enum class DiagnosticCode : uint16_t;

class Diagnostic {
 public:
  using Argument = std::variant<int64_t, Phrase>;

  Diagnostic(DiagnosticCode code, std::vector<Argument> arguments) : code_(code), arguments_(std::move(arguments)) {}

  // From a file. Nothing unless this build has a code of that name which takes such arguments.
  static std::optional<Diagnostic> named(std::string_view name, std::vector<Argument> arguments);

  DiagnosticCode code() const { return code_; }
  std::string_view name() const;
  const std::vector<Argument>& arguments() const { return arguments_; }

  // The trace or run that it is about, where there are several. It stands before the sentence.
  const std::string& subject() const { return subject_; }
  Diagnostic about(std::string subject) const;

  Phrase sentence() const;
  std::string text(Spelling spelling = plainSpelling) const { return sentence().text(spelling); }
  bool operator==(const Diagnostic&) const = default;

 private:
  DiagnosticCode code_;
  std::vector<Argument> arguments_;
  std::string subject_;
};

using Notes = std::vector<Diagnostic>;

std::vector<std::string> textsOf(const Notes& notes, Spelling spelling = plainSpelling);
// Adds those that `notes` does not have yet.
void addNew(Notes& notes, const Notes& more);

}  // namespace gpurr
