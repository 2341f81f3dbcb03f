#include "traces/format/diagnostic_codec.h"

#include "support/options.h"

namespace gpurr::inline traces {
namespace {

std::string stringOf(capnp::Text::Reader text) { return {text.begin(), text.size()}; }
capnp::Text::Reader readerOf(const std::string& text) { return {text.c_str(), text.size()}; }

}  // namespace

void encodePhrase(capnp::List<schema::PhrasePiece>::Builder out, const Phrase& phrase) {
  unsigned index = 0;
  for (const auto& [text, option] : phrase.pieces()) {
    if (option) out[index].setOption(readerOf(std::string(nameOf(*option))));
    out[index++].setText(readerOf(text));
  }
}

void encodeDiagnostic(schema::Diagnostic::Builder out, const Diagnostic& note) {
  out.setCode(readerOf(std::string(note.name())));
  out.setSubject(readerOf(note.subject()));
  auto arguments = out.initArguments(static_cast<unsigned>(note.arguments().size()));
  for (unsigned index = 0; index < arguments.size(); ++index) {
    std::visit(Overloaded{[&](int64_t value) { arguments[index].setNumber(value); },
                          [&](const Phrase& value) {
                            encodePhrase(arguments[index].initPhrase(static_cast<unsigned>(value.pieces().size())),
                                         value);
                          }},
               note.arguments()[index]);
  }
}

void encodeSelector(schema::Selector::Builder out, const WorkSelector& selector) {
  out.setLevel(static_cast<schema::Selector::Level>(selector.level));
  out.setId(selector.id);
  out.setGlob(readerOf(selector.glob));
}

std::optional<Phrase> decodePhrase(capnp::List<schema::PhrasePiece>::Reader in) {
  Phrase phrase;
  for (const auto piece : in) {
    const std::optional<Option> option = optionNamed(stringOf(piece.getOption()));
    if (!option && piece.getOption().size() > 0) return std::nullopt;
    phrase += option ? Phrase(*option, stringOf(piece.getText())) : Phrase(stringOf(piece.getText()));
  }
  return phrase;
}

std::optional<Diagnostic> decodeDiagnostic(schema::Diagnostic::Reader in) {
  std::vector<Diagnostic::Argument> arguments;
  for (const auto argument : in.getArguments()) {
    if (argument.isNumber()) {
      arguments.emplace_back(argument.getNumber());
      continue;
    }
    std::optional<Phrase> phrase = argument.isPhrase() ? decodePhrase(argument.getPhrase()) : std::nullopt;
    if (!phrase) return std::nullopt;
    arguments.emplace_back(std::move(*phrase));
  }
  const std::optional<Diagnostic> note = Diagnostic::named(stringOf(in.getCode()), std::move(arguments));
  return note ? std::optional(note->about(stringOf(in.getSubject()))) : std::nullopt;
}

std::optional<WorkSelector> decodeSelector(schema::Selector::Reader in) {
  if (in.getLevel() > schema::Selector::Level::EVERYTHING) return std::nullopt;
  return WorkSelector{static_cast<WorkSelector::Level>(in.getLevel()), in.getId(), stringOf(in.getGlob())};
}

}  // namespace gpurr::inline traces
