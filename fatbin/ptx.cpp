#include "fatbin/ptx.h"

#include <algorithm>
#include <bit>
#include <cctype>

#include "fatbin/budget.h"
#include "support/error.h"
#include "support/text.h"

namespace gpurr {
namespace {

// Where the first bracket, comment or string may start; the size if nowhere. A library has hundreds of megabytes of
// PTX.
size_t findPunctuation(std::string_view text) {
  using Sixteen [[gnu::vector_size(16)]] = char;
  const auto matches = [](auto c) {
    return (c == '{') | (c == '}') | (c == '(') | (c == ')') | (c == '/') | (c == '"');
  };
  size_t at = 0;
  for (; at + sizeof(Sixteen) <= text.size(); at += sizeof(Sixteen)) {
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(matches(loadUnaligned<Sixteen>(&text[at])));
    if (halves[0] != 0) return at + std::countr_zero(halves[0]) / 8;
    if (halves[1] != 0) return at + 8 + std::countr_zero(halves[1]) / 8;
  }
  while (at < text.size() && matches(text[at]) == 0) ++at;
  return at;
}

// Words, and punctuation one character at a time; without comments and strings.
class Tokens {
 public:
  Tokens(std::string_view text, uint64_t offset) : rest_(text), end_(offset + text.size()) { take(); }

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
    if (!value) throw corrupt(format("PTX has '{}' where a number belongs", printable(token.substr(0, 40))));
    return *value;
  }
  // From an opening bracket to the one that closes it. Nearly all of PTX is inside some, so this makes no tokens.
  void skipBrackets() {
    for (uint64_t depth = 1; depth > 0;) {
      rest_.remove_prefix(findPunctuation(rest_));
      if (rest_.empty()) throw corrupt("PTX ends inside brackets");
      if (skipCommentOrString()) continue;
      current_ = rest_.substr(0, 1);
      rest_.remove_prefix(1);
      if (current_ == "{" || current_ == "(") ++depth;
      if (current_ == "}" || current_ == ")") --depth;
    }
  }

  void countDeclaration() {
    if (++declarations_ > fatbin::kMaxDeclarations) throw corrupt("PTX has too many declarations");
  }
  Error corrupt(std::string_view problem) const {
    return badInput("offset {:#x}: {}", end_ - rest_.size() - current_.size(), problem);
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
  bool skipCommentOrString() { return skipBetween("//", "\n") || skipBetween("/*", "*/") || skipBetween("\"", "\""); }
  void skipBlanks() {
    do {
      while (!rest_.empty() && static_cast<unsigned char>(rest_.front()) <= ' ') rest_.remove_prefix(1);
    } while (skipCommentOrString());
  }

  std::string_view rest_;
  std::string_view current_;
  uint64_t end_;  // the offset in the file at which the text ends
  uint64_t declarations_ = 0;
};

// Zero unless the directive is a type such as .u32.
uint64_t sizeOfType(std::string_view directive) {
  const bool isType = directive.size() > 2 && std::string_view("bsuf").find(directive[1]) != std::string_view::npos;
  return isType ? parseUnsigned(directive.substr(2)).value_or(0) / 8 : 0;
}

// What follows a state space: ".align 8 .b8 name[24]".
PtxVariable takeVariable(Tokens& tokens, bool* isManaged = nullptr) {
  tokens.countDeclaration();
  PtxVariable variable;
  uint64_t lanes = 1;
  bool describesPointee = false;
  while (tokens.peek().starts_with('.')) {
    const std::string_view directive = tokens.take();
    describesPointee = describesPointee || directive.starts_with(".ptr");
    const uint64_t alignment = directive.ends_with(".align") ? tokens.takeNumber() : sizeOfType(directive);
    if (!describesPointee) variable.alignment = std::max(variable.alignment, alignment);
    variable.size = std::max(variable.size, sizeOfType(directive));
    if (directive.starts_with(".v")) lanes = parseUnsigned(directive.substr(2)).value_or(1);
    if (tokens.takeIf("(")) {  // of .attribute(...)
      if (isManaged != nullptr) *isManaged = tokens.peek() == ".managed";
      while (!tokens.peek().empty() && tokens.take() != ")") continue;
    }
  }
  variable.size *= lanes;
  variable.name = tokens.take();
  while (tokens.takeIf("[")) {
    variable.size *= tokens.peek() == "]" ? 0 : tokens.takeNumber();
    tokens.take();
  }
  return variable;
}

void takeModuleVariable(Tokens& tokens, fatbin::Variable::Space space, bool isExternal, PtxModule& module) {
  bool isManaged = false;
  const PtxVariable& variable = module.variables.emplace_back(takeVariable(tokens, &isManaged));
  // Texture and surface references have no size.
  if (isExternal || variable.size == 0) return;
  module.definitions.push_back({variable.name, variable.size, isManaged ? fatbin::Variable::Space::managed : space});
}

// ".maxntid 128, 1, 1" may leave out the ones.
fatbin::Extent takeExtent(Tokens& tokens) {
  fatbin::Extent extent{1, 1, 1};
  for (uint32_t& dimension : extent) {
    dimension = static_cast<uint32_t>(tokens.takeNumber());
    if (!tokens.takeIf(",")) break;
  }
  return extent;
}

fatbin::LaunchBounds takeBounds(Tokens& tokens) {
  fatbin::LaunchBounds bounds;
  while (tokens.peek() != "{" && tokens.peek() != ";") {
    const std::string_view token = tokens.take();
    if (token.empty()) throw tokens.corrupt("a PTX kernel has no body");
    if (token == ".maxntid") bounds.maxThreads = takeExtent(tokens);
    if (token == ".reqntid") bounds.requiredThreads = takeExtent(tokens);
    if (token == ".reqnctapercluster") bounds.cluster = takeExtent(tokens);
    if (token == ".maxclusterrank") bounds.maxClusterBlocks = static_cast<uint32_t>(tokens.takeNumber());
    if (token == ".pragma") tokens.takeIf(";");
  }
  return bounds;
}

PtxKernel takeKernel(Tokens& tokens) {
  tokens.countDeclaration();
  PtxKernel kernel{std::string(tokens.take()), {}};
  if (tokens.takeIf("(")) {
    while (tokens.takeIf(".param")) {
      kernel.parameters.push_back(takeVariable(tokens));
      tokens.takeIf(",");
    }
    if (!tokens.takeIf(")")) {
      throw tokens.corrupt(format("the parameters of PTX kernel {} do not end", printable(kernel.name.substr(0, 200))));
    }
  }
  kernel.bounds = takeBounds(tokens);
  return kernel;
}

}  // namespace

bool startsAsPtx(std::string_view text) { return Tokens(text, 0).peek() == ".version"; }

PtxModule parsePtx(std::string_view text, uint64_t offset) {
  Tokens tokens(text, offset);
  if (!tokens.takeIf(".version")) throw tokens.corrupt("PTX must start with .version");
  PtxModule module{.version = std::string(tokens.take())};
  for (std::string_view previous; !tokens.peek().empty();) {
    if (tokens.peek() == "{" || tokens.peek() == "(") tokens.skipBrackets();
    const std::string_view token = tokens.take();
    if (token == ".target") module.target = tokens.take();
    if (token == ".entry") {
      PtxKernel kernel = takeKernel(tokens);
      // Without a body it only announces a kernel, for another to launch.
      if (tokens.peek() == "{") module.kernels.push_back(std::move(kernel));
    }
    if (token == ".global") takeModuleVariable(tokens, fatbin::Variable::Space::device, previous == ".extern", module);
    if (token == ".const") takeModuleVariable(tokens, fatbin::Variable::Space::constant, previous == ".extern", module);
    previous = token;
  }
  return module;
}

}  // namespace gpurr
