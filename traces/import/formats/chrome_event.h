// What the events of all profiles in Chrome's trace format have in common.
#pragma once

#include "support/json_value.h"
#include "support/text.h"
#include "traces/import/profile/events.h"

namespace gpurr::inline traces {

// Processes and GPUs in one file. Limited because each GPU's work is tried against each process's calls.
constexpr size_t kMostLanes = 1024;

inline bool isSpan(const JsonValue& event) {
  const std::string_view phase = event.stringAt("ph");
  return phase == "X" || phase.empty();
}

inline Interval intervalOf(const JsonValue& event) {
  return profiledTime(event.at("ts").asScaled(1000), event.at("dur").asScaled(1000));
}

// As it was written, be it a number or a string.
inline std::string_view textAt(const JsonValue& object, std::string_view key) {
  const JsonValue* value = object.find(key);
  return value != nullptr ? std::string_view(value->text) : "";
}

// A process or a thread is a number, or text that ends in one, such as "stream 7".
inline int64_t laneNumberOf(const JsonValue& event, std::string_view key) {
  std::string_view text = textAt(event, key);
  text.remove_prefix(text.find_last_not_of("0123456789") + 1);
  return static_cast<int64_t>(parseUnsigned(text).value_or(0) & INT64_MAX);
}

}  // namespace gpurr::inline traces
