#include "gpu/kernel_name.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "support/text.h"

// In libstdc++'s static archive. Unlike __cxa_demangle, it gives its output piece by piece and allocates nothing.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __gcclibcxx_demangle_callback(const char* symbol, void (*emit)(const char*, size_t, void*),
                                             void* opaque);

namespace gpurr::inline gpu {
namespace {

constexpr std::string_view kEllipsis = "...";
constexpr size_t kLongestSignature = 64 * kKiB;

bool isWordCharacter(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

std::string replacing(std::string_view text, std::string_view unwanted, std::string_view with = {}) {
  std::string kept;
  for (size_t at = 0; (at = text.find(unwanted)) != std::string_view::npos; text.remove_prefix(at + unwanted.size()))
    kept.append(text.substr(0, at)).append(with);
  return kept.append(text);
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

// A lambda's name is that of its enclosing function plus braces and calls. Only the function is kept.
std::string withoutNoise(const std::string& symbol) {
  std::string name = demangledName(symbol);
  // A profiler has demangled its names already.
  const bool isSignature =
      symbol.ends_with(')') && (symbol.starts_with("void ") || symbol.find("::") != std::string::npos ||
                                (!symbol.starts_with('(') && symbol.find(" (") == std::string::npos));
  if (!symbol.starts_with("_Z") && !isSignature) return name;
  name = replacing(name, "(anonymous namespace)::");
  if (name.starts_with("void ")) name.erase(0, 5);
  name = withoutNested(withoutNested(name, '{', '}', 0, "{}"), '(', ')', 0, "()");
  for (const std::string_view noise : {"::operator()() const", "::operator()()", "::{}", "()"})
    name = replacing(name, noise);
  return replacing(withoutNamespaces(name), " >", ">");
}

}  // namespace

std::string demangledName(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return printable(symbol);
  // A mangled name of 300 bytes can expand to terabytes through back references.
  const auto append = [](const char* piece, size_t size, void* opaque) {
    auto& text = *static_cast<std::string*>(opaque);
    if (text.append(piece, size).size() > kLongestSignature) throw std::length_error("signature");
  };
  try {
    std::string plain;
    if (__gcclibcxx_demangle_callback(symbol.c_str(), append, &plain) == 0) return printable(plain);
  } catch (const std::length_error&) {
    return printable(symbol);
  }
  return printable(symbol);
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

std::vector<std::string> spellingsOf(const std::string& symbol) {
  return {symbol, demangledName(symbol), shortName(symbol, SIZE_MAX), baseName(symbol)};
}

}  // namespace gpurr::inline gpu
