#include "support/units.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "support/error.h"
#include "support/text.h"

namespace gpurr {
namespace {

struct Unit {
  std::string_view name;
  double scale;
};

constexpr auto kDurations = std::to_array<Unit>({{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}});
constexpr auto kSizes = std::to_array<Unit>({{"B", 1}, {"KiB", kKiB}, {"MiB", kMiB}, {"GiB", kGiB}});

// Three significant digits, in the largest unit that keeps the figure at 1 or above.
std::string inBestUnit(double value, std::span<const Unit> units) {
  const Unit* best = units.data();
  for (const Unit& unit : units) {
    if (std::abs(value) >= unit.scale) best = &unit;
  }
  const double figure = value / best->scale;
  const int decimals = best == units.data() || std::abs(figure) >= 99.95 ? 0 : std::abs(figure) >= 9.995 ? 1 : 2;
  return format("{:.{}f} {}", figure, decimals, best->name);
}

std::optional<double> parseQuantity(std::string_view text, std::span<const Unit> units) {
  text = trimmed(text);
  const size_t digits = std::min(text.size(), text.find_first_not_of("0123456789."));
  const std::optional<double> figure = parseDecimal(text.substr(0, digits));
  const auto sameLetter = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  for (const Unit& unit : units) {
    if (figure && std::ranges::equal(trimmed(text.substr(digits)), unit.name, sameLetter)) {
      constexpr double kLargest = 0x1p62;
      return *figure * unit.scale < kLargest ? std::optional(*figure * unit.scale) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string formatDuration(Nanoseconds duration) {
  return inBestUnit(static_cast<double>(duration.count()), kDurations);
}

std::string formatSize(uint64_t bytes) { return inBestUnit(static_cast<double>(bytes), kSizes); }

Nanoseconds parseDuration(std::string_view text) {
  constexpr auto kWithMicroSign = std::to_array<Unit>({{"\u00b5s", 1e3}, {"\u03bcs", 1e3}});
  if (const auto value = parseQuantity(text, kDurations)) return Nanoseconds(std::llround(*value));
  if (const auto value = parseQuantity(text, kWithMicroSign)) return Nanoseconds(std::llround(*value));
  throw badInput("'{}' is not a duration", printable(text)).advising("a number and ns, us, ms or s, as in 200ms");
}

uint64_t parseSize(std::string_view text) {
  constexpr auto kShortSizes =
      std::to_array<Unit>({{"", 1}, {"K", kKiB}, {"M", kMiB}, {"G", kGiB}, {"KB", 1e3}, {"MB", 1e6}, {"GB", 1e9}});
  if (const auto value = parseQuantity(text, kSizes)) return std::llround(*value);
  if (const auto value = parseQuantity(text, kShortSizes)) return std::llround(*value);
  throw badInput("'{}' is not a size", printable(text)).advising("a number of bytes, or with a unit, as in 512MiB");
}

double parsePercentage(std::string_view text) {
  constexpr auto kPercent = std::to_array<Unit>({{"%", 1}});
  if (const auto value = parseQuantity(text, kPercent)) return *value / 100;
  throw badInput("'{}' is not a percentage", printable(text)).advising("a number and %, as in 5%");
}

}  // namespace gpurr
