#include "gpu/kernel_name.h"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>

#include "support/text.h"

namespace gpurr {
namespace {

constexpr std::string_view kEllipsis = "...";

bool isWordCharacter(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

void eraseAll(std::string& text, std::string_view unwanted) {
  for (size_t at = 0; (at = text.find(unwanted, at)) != std::string::npos;) text.erase(at, unwanted.size());
}

// Removes what stands between `open` and `close` from a given depth on, brackets included unless `marker` stays there.
std::string withoutNested(std::string_view text, char open, char close, int keptDepth, std::string_view marker = {}) {
  std::string kept;
  int depth = 0;
  for (const char character : text) {
    if (character == open && ++depth == keptDepth + 1) kept += marker;
    if (depth <= keptDepth) kept += character;
    if (character == close && depth > 0) --depth;
  }
  return kept;
}

std::string withoutNamespaces(std::string_view text) {
  std::string kept;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) == "::" && !kept.empty() && isWordCharacter(kept.back())) {
      while (!kept.empty() && isWordCharacter(kept.back())) kept.pop_back();
      ++at;
    } else {
      kept += text[at];
    }
  }
  return kept;
}

// A lambda is spelt as the function around it followed by a trail of braces and calls; the function says enough.
std::string withoutNoise(const std::string& symbol) {
  std::string name = demangledName(symbol);
  // A profiler has demangled its names already.
  const bool isSignature =
      symbol.ends_with(')') &&
      (symbol.starts_with("void ") || symbol.find(" (") == std::string::npos || symbol.find("::") != std::string::npos);
  if (!symbol.starts_with("_Z") && !isSignature) return name;
  eraseAll(name, "(anonymous namespace)::");
  if (name.starts_with("void ")) name.erase(0, 5);
  name = withoutNested(withoutNested(name, '{', '}', 0, "{}"), '(', ')', 0, "()");
  for (const std::string_view noise : {"::operator()() const", "::operator()()", "::{}", "()"}) eraseAll(name, noise);
  name = withoutNamespaces(name);
  for (size_t at = 0; (at = name.find(" >", at)) != std::string::npos;) name.erase(at, 1);
  return name;
}

}  // namespace

std::string demangledName(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return printable(symbol);
  int status = 0;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, &status), &std::free);
  return printable(status == 0 ? plain.get() : symbol);
}

std::string shortName(const std::string& symbol, size_t width) {
  std::string name = withoutNoise(symbol);
  for (int depth = 4; depth >= 1 && name.size() > width; --depth) name = withoutNested(name, '<', '>', depth, "<>");
  if (name.size() <= width) return name;
  // Library kernels differ at both ends of their names.
  const size_t kept = width - std::min(width, kEllipsis.size());
  const size_t tail = kept / 2;
  return name.substr(0, kept - tail).append(kEllipsis).append(name, name.size() - tail, tail);
}

std::string baseName(const std::string& symbol) {
  const std::string name = withoutNested(withoutNoise(symbol), '<', '>', 0);
  return name.substr(name.rfind(' ') + 1);  // what precedes a space is a return type
}

}  // namespace gpurr
