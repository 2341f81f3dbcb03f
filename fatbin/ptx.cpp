#include "fatbin/ptx.h"

#include <algorithm>
#include <cctype>

#include "support/error.h"
#include "support/text.h"

namespace gpurr {
namespace {

// Words, and punctuation one character at a time; without comments and strings.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { take(); }

  std::string_view peek() const { return current_; }
  std::string_view take() {
    skipBlanks();
    const auto* end = std::ranges::find_if_not(rest_, isInWord);
    const size_t length = std::min<size_t>(rest_.size(), std::max<ptrdiff_t>(1, end - rest_.begin()));
    const std::string_view taken = current_;
    current_ = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }
  bool takeIf(std::string_view token) { return peek() == token && !take().empty(); }
  uint64_t takeNumber() {
    const std::string_view token = take();
    const auto value = parseUnsigned(token);
    if (!value) throw badInput("PTX has '{}' where a number belongs", printable(token.substr(0, 40)));
    return *value;
  }

 private:
  static bool isInWord(char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
           std::string_view("_.$%").find(character) != std::string_view::npos;
  }
  bool skipBetween(std::string_view open, std::string_view close) {
    if (!rest_.starts_with(open)) return false;
    const size_t end = rest_.find(close, open.size());
    rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + close.size());
    return true;
  }
  void skipBlanks() {
    do {
      while (!rest_.empty() && static_cast<unsigned char>(rest_.front()) <= ' ') rest_.remove_prefix(1);
    } while (skipBetween("//", "\n") || skipBetween("/*", "*/") || skipBetween("\"", "\""));
  }

  std::string_view rest_;
  std::string_view current_;
};

// Zero unless the directive is a type such as .u32.
uint64_t sizeOfType(std::string_view directive) {
  const bool isType = directive.size() > 2 && std::string_view("bsuf").find(directive[1]) != std::string_view::npos;
  return isType ? parseUnsigned(directive.substr(2)).value_or(0) / 8 : 0;
}

// What follows a state space: ".align 8 .b8 name[24]".
PtxVariable takeVariable(Tokens& tokens) {
  PtxVariable variable;
  bool describesPointee = false;
  while (tokens.peek().starts_with('.')) {
    const std::string_view directive = tokens.take();
    describesPointee = describesPointee || directive.starts_with(".ptr");
    const uint64_t alignment = directive.ends_with(".align") ? tokens.takeNumber() : sizeOfType(directive);
    if (!describesPointee) variable.alignment = std::max(variable.alignment, alignment);
    variable.size = std::max(variable.size, sizeOfType(directive));
    if (tokens.takeIf("(")) {  // of .attribute(...)
      while (!tokens.peek().empty() && tokens.take() != ")") continue;
    }
  }
  variable.name = tokens.take();
  while (tokens.takeIf("[")) {
    variable.size *= tokens.peek() == "]" ? 0 : tokens.takeNumber();
    tokens.take();
  }
  return variable;
}

PtxKernel takeKernel(Tokens& tokens) {
  PtxKernel kernel{std::string(tokens.take()), {}};
  if (!tokens.takeIf("(")) return kernel;
  while (tokens.takeIf(".param")) {
    kernel.parameters.push_back(takeVariable(tokens));
    tokens.takeIf(",");
  }
  if (!tokens.takeIf(")")) throw badInput("the parameters of PTX kernel {} do not end", printable(kernel.name));
  return kernel;
}

}  // namespace

PtxModule parsePtx(std::string_view text) {
  Tokens tokens(text);
  if (!tokens.takeIf(".version")) throw badInput("PTX must start with .version");
  PtxModule module{.version = std::string(tokens.take())};
  for (int64_t depth = 0; !tokens.peek().empty();) {
    const std::string_view token = tokens.take();
    if (token == "{" || token == "(") ++depth;
    if (token == "}" || token == ")") --depth;
    if (depth != 0) continue;
    if (token == ".target") module.target = tokens.take();
    if (token == ".entry") module.kernels.push_back(takeKernel(tokens));
    if (token == ".global" || token == ".const") module.variables.push_back(takeVariable(tokens));
  }
  return module;
}

}  // namespace gpurr
