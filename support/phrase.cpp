#include "support/phrase.h"

#include "support/error.h"
#include "support/options.h"

namespace gpurr {

std::string plainSpelling(Option option, std::string_view value) {
  return format("`{}{}{}`", nameOf(option), value.empty() ? "" : "=", value);
}

Phrase::Phrase(std::string text) {
  if (!text.empty()) pieces_.push_back({std::move(text)});
}

Phrase Phrase::filledIn(std::string_view pattern, std::initializer_list<Phrase> arguments) {
  Phrase filled;
  std::string_view rest = pattern;
  for (const Phrase& argument : arguments) {
    const size_t slot = rest.find("{}");
    if (slot == std::string_view::npos) throw bug("'{}' has too many arguments", pattern);
    filled += std::string(rest.substr(0, slot));
    filled += argument;
    rest.remove_prefix(slot + 2);
  }
  if (rest.find("{}") != std::string_view::npos) throw bug("'{}' has too few arguments", pattern);
  return filled += std::string(rest);
}

Phrase& Phrase::operator+=(const Phrase& more) {
  for (const Piece& piece : more.pieces_) {
    if (piece.option || pieces_.empty() || pieces_.back().option) {
      pieces_.push_back(piece);
    } else {
      pieces_.back().text += piece.text;
    }
  }
  return *this;
}

std::string Phrase::text(Spelling spelling) const {
  std::string text;
  for (const Piece& piece : pieces_) text += piece.option ? spelling(*piece.option, piece.text) : piece.text;
  return text;
}

}  // namespace gpurr
