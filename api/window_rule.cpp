#include "api/window_rule.h"

#include <optional>

#include "support/error.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::api {
namespace {

using Kind = WindowRule::Kind;

std::optional<WindowRule> stretch(Kind kind, std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '+');
  const auto amount = [&](std::string_view part) -> std::optional<uint64_t> {
    if (kind == Kind::launches || part == "0") return parseUnsigned(part);
    return parseDuration(part).count();
  };
  if (parts.size() != 2) return std::nullopt;
  const auto from = amount(parts[0]);
  const auto length = amount(parts[1]);
  if (!from || !length || *length == 0 || *from > INT64_MAX || *length > INT64_MAX) return std::nullopt;
  return WindowRule{kind, *from, *length};
}

// Names such as aten::mm hold colons themselves.
std::optional<WindowRule> range(std::string_view text) {
  const size_t colon = text.rfind(':');
  const auto occurrence = colon != std::string_view::npos ? parseUnsigned(text.substr(colon + 1)) : std::nullopt;
  const std::string_view name = occurrence ? text.substr(0, colon) : text;
  if (name.empty() || occurrence == 0U) return std::nullopt;
  WindowRule rule{Kind::nvtx, occurrence.value_or(1)};
  name.copy(rule.rangeName.data(), rule.rangeName.size() - 1);
  return rule;
}

std::optional<WindowRule> lastSeconds(std::string_view text) {
  constexpr Nanoseconds kShortest = std::chrono::milliseconds(100);
  const Nanoseconds length = parseDuration(text);
  if (length < kShortest) throw badInput("a flight recorder keeps at least {}", formatDuration(kShortest));
  return WindowRule{Kind::last, 0, static_cast<uint64_t>(length.count())};
}

std::optional<WindowRule> parse(std::string_view text) {
  if (text == "all") return WindowRule{Kind::all};
  if (text == "profiler") return WindowRule{Kind::profiler};
  if (text == "signal") return WindowRule{Kind::signal};
  if (text == "python") return WindowRule{Kind::python};
  const std::string_view rest = text.substr(text.find(':') + 1);
  if (text.starts_with("launches:")) return stretch(Kind::launches, rest);
  if (text.starts_with("time:")) return stretch(Kind::time, rest);
  if (text.starts_with("last:")) return lastSeconds(rest);
  return text.starts_with("nvtx:") ? range(rest) : std::nullopt;
}

}  // namespace

WindowRule parseWindowRule(std::string_view text) {
  std::optional<WindowRule> rule = parse(text);
  if (!rule || text.size() >= rule->spelling.size()) {
    throw badInput("'{}' is not a window", text)
        .advising(
            "all, profiler, signal, python, launches:1000+500, time:30s+200ms, last:5s, nvtx:NAME or nvtx:NAME:3");
  }
  rule->spelling = {};
  text.copy(rule->spelling.data(), text.size());
  return *rule;
}

}  // namespace gpurr::api
