#include "support/text.h"

#include <fnmatch.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "support/format.h"

namespace gpurr {
namespace {

// Of the character beyond ASCII that starts the text. Zero if it is not UTF-8, is a control, or is invisible as the
// marks that reverse a line's direction are: fmt knows Unicode's classes, and its debug format escapes those.
size_t bytesOfVisibleCharacter(std::string_view text) {
  const auto bytes = static_cast<size_t>(std::countl_one(static_cast<unsigned char>(text.front())));
  if (bytes < 2 || bytes > std::min<size_t>(4, text.size())) return 0;
  const std::string_view character = text.substr(0, bytes);
  const auto continues = [](unsigned char byte) { return std::countl_one(byte) == 1; };
  if (!std::ranges::all_of(character.substr(1), continues)) return 0;
  return format("{:?}", character) == format("\"{}\"", character) ? bytes : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const bool isPlain = text.front() >= ' ' && text.front() <= '~';
    const size_t shown = isPlain ? 1 : bytesOfVisibleCharacter(text);
    if (shown > 0) {
      safe += text.substr(0, shown);
    } else {
      safe += format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(std::max<size_t>(shown, 1));
  }
  return safe;
}

std::string counted(uint64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return format("1 {}", one);
  return many.empty() ? format("{} {}s", count, one) : format("{} {}", count, many);
}

std::string joinedAtMost(size_t most, std::vector<std::string> parts, std::string_view separator) {
  if (const size_t count = parts.size(); count > most) {
    parts.resize(most);
    parts.push_back(format("and {} more", count - most));
  }
  return joined(parts, separator);
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string hexadecimal(ByteView bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(2 * bytes.size());
  for (const std::byte byte : bytes) {
    text += kDigits[number(byte) >> 4];
    text += kDigits[number(byte) & 15];
  }
  return text;
}

std::string asRanges(const std::vector<uint32_t>& numbers) {
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(first == last ? format("{}", numbers[first]) : format("{}-{}", numbers[first], numbers[last]));
  }
  return joined(ranges, ",");
}

std::optional<uint64_t> parseUnsigned(std::string_view text, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

std::optional<double> parseDecimal(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

bool matchesGlob(const std::string& glob, const std::string& text) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

}  // namespace gpurr
