// Parsing and presenting text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/basics.h"

namespace gpurr {

// Escapes everything but visible characters in UTF-8, so that text from a file cannot steer a terminal.
std::string printable(std::string_view text);

// "1 launch", "2 launches".
std::string counted(uint64_t count, std::string_view one, std::string_view many = {});

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");
// The first few parts, and then "and 7 more".
std::string joinedAtMost(size_t most, std::vector<std::string> parts, std::string_view separator = ", ");
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
inline std::string_view fileNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }
std::string hexadecimal(ByteView bytes);

// "0-3,8,10-11" for ascending numbers.
std::string asRanges(const std::vector<uint32_t>& numbers);

// These accept a whole string or nothing.
std::optional<uint64_t> parseUnsigned(std::string_view text, int base = 10);
std::optional<double> parseDecimal(std::string_view text);

// Shell-style matching with *, ? and [...].
bool matchesGlob(const std::string& glob, const std::string& text);

}  // namespace gpurr
