#include "support/diagnostics.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace gpurr {
namespace {

struct Row {
  std::string_view name;
  std::string_view sentence;
};

constexpr auto kRows = std::to_array<Row>({
#define GPURR_DIAGNOSTIC(code, sentence) {#code, sentence},
#include "support/diagnostics.def"
#undef GPURR_DIAGNOSTIC
});

// `slot` is what stands between the braces: nothing, or "launch|launches".
Phrase fill(std::string_view slot, const Diagnostic::Argument& argument) {
  const auto* count = std::get_if<int64_t>(&argument);
  if (count == nullptr) return std::get<Phrase>(argument);
  if (slot.empty()) return std::to_string(*count);
  const std::vector<std::string_view> forms = split(slot, '|');
  return counted(*count, forms.front(), forms.back());
}

}  // namespace

std::optional<Diagnostic> Diagnostic::named(std::string_view name, std::vector<Argument> arguments) {
  const auto* row = std::ranges::find(kRows, name, &Row::name);
  if (row == kRows.end() || diagnostics::slotsIn(row->sentence) != arguments.size()) return std::nullopt;
  return Diagnostic(static_cast<DiagnosticCode>(row - kRows.begin()), std::move(arguments));
}

std::string_view Diagnostic::name() const { return kRows.at(number(code_)).name; }

Diagnostic Diagnostic::about(std::string subject) const {
  Diagnostic copy = *this;
  copy.subject_ = std::move(subject);
  return copy;
}

Phrase Diagnostic::sentence() const {
  Phrase sentence = subject_.empty() ? "" : subject_ + ": ";
  std::string_view rest = kRows.at(number(code_)).sentence;
  for (const Argument& argument : arguments_) {
    const size_t open = rest.find('{');
    const size_t close = rest.find('}', open);
    sentence += std::string(rest.substr(0, open));
    sentence += fill(rest.substr(open + 1, close - open - 1), argument);
    rest.remove_prefix(close + 1);
  }
  return sentence += std::string(rest);
}

std::vector<std::string> textsOf(const Notes& notes, Spelling spelling) {
  std::vector<std::string> texts;
  for (const Diagnostic& note : notes) texts.push_back(note.text(spelling));
  return texts;
}

void addNew(Notes& notes, const Notes& more) {
  for (const Diagnostic& note : more) {
    if (std::ranges::find(notes, note) == notes.end()) notes.push_back(note);
  }
}

}  // namespace gpurr
