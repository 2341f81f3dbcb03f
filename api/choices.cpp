#include "api/choices.h"

#include "support/text.h"
#include "support/typed_text.h"
#include "support/units.h"

namespace gpurr::api {

BackendChoice::Kind parseBackend(const std::string& text) {
  if (asKeyword(text) == nameOf(RunOrigin::hardware)) return BackendChoice::Kind::hardware;
  if (asKeyword(text) == nameOf(RunOrigin::simulator)) return BackendChoice::Kind::simulator;
  throw badInput("'{}' is not a backend", text).advising("hw or sim");
}

Mechanism parseMechanism(const std::string& text) {
  for (const Mechanism mechanism : {Mechanism::qmd, Mechanism::green}) {
    if (asKeyword(text) == nameOf(mechanism)) return mechanism;
  }
  throw badInput("'{}' is not a mechanism", text).advising("qmd or green");
}

uint32_t parseRepetitions(const std::string& text) {
  constexpr uint64_t kMost = 1'000'000;
  const uint64_t count = parseUnsigned(text).value_or(0);
  if (count == 0 || count > kMost) throw badInput("'{}' is not a number from 1 to {}", text, kMost);
  return static_cast<uint32_t>(count);
}

Nanoseconds parseWatchdog(const std::string& text) {
  const Nanoseconds patience = parseDuration(text);
  if (patience < std::chrono::milliseconds(100)) throw badInput("{} is too short; the least is 100ms", text);
  return patience;
}

Pace parsePace(const std::string& text) {
  if (asKeyword(text) != "none" && asKeyword(text) != "recorded")
    throw badInput("'{}' is not a pace", text).advising("none or recorded");
  return asKeyword(text) == "recorded" ? Pace::recorded : Pace::none;
}

double parseScale(std::string_view text) {
  if (const std::optional<double> scale = parseDecimal(text.substr(0, text.size() - (text.ends_with('x') ? 1 : 0))))
    return *scale;
  throw badInput("'{}' is not a factor", text).advising("0.5 for a network that is twice as fast");
}

Grouping parseGrouping(const std::string& text) {
  if (asKeyword(text) == "kernel") return Grouping::kernel;
  if (asKeyword(text) == "stream") return Grouping::stream;
  if (asKeyword(text) == "range") return Grouping::range;
  throw badInput("'{}' is not one of its values", text).advising("kernel, stream, range");
}

std::vector<uint32_t> parseSizes(const std::string& text) {
  std::vector<uint32_t> sizes;
  for (const std::string_view item : split(text, ',')) {
    const std::optional<uint64_t> sms = parseUnsigned(trimmed(item));
    if (!sms) throw badInput("'{}' is not a whole number", item);
    if (*sms == 0 || *sms > kMaxSms) throw badInput("no partition has {} SMs", *sms);
    sizes.push_back(static_cast<uint32_t>(*sms));
  }
  return sizes;
}

std::vector<std::string> parseLayouts(const std::string& text) {
  if (asKeyword(text) == "both") return {"packed", "spread"};
  if (asKeyword(text) == "packed" || asKeyword(text) == "spread") return {asKeyword(text)};
  throw badInput("'{}' is not a layout", text).advising("packed, spread or both");
}

}  // namespace gpurr::api
