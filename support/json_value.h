// A value that was read from JSON. Reading it as another type throws an error that names its key.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/basics.h"

namespace gpurr {

struct JsonValue {
  enum class Kind : uint8_t { null, boolean, number, string, array, object } kind = Kind::null;
  std::string key;   // in its object; the items of an array have none
  std::string text;  // of a string; of a number or a boolean as it was written, so that no digit is lost
  std::vector<JsonValue> children;

  // Null if this is no object, or if the member is absent or null.
  const JsonValue* find(std::string_view name) const;
  const JsonValue& at(std::string_view name) const;
  // Throws unless this is an object that has no other keys, and none twice.
  void requireOnly(std::span<const std::string_view> keys) const;

  const std::string& asString() const;
  bool asBoolean() const;
  const std::vector<JsonValue>& asArray() const;
  // 2.0 and 2e3 are whole numbers too.
  int64_t asInteger(int64_t least = 0, int64_t most = INT64_MAX) const;
  std::vector<int64_t> asIntegers(int64_t least, int64_t most) const;
  // The nearest whole number to this times `scale`.
  int64_t asScaled(int64_t scale) const;

  int64_t integerOr(std::string_view name, int64_t otherwise, int64_t least = 0, int64_t most = INT64_MAX) const;
  bool booleanOr(std::string_view name, bool otherwise) const;
  // Empty unless that member is a string.
  std::string_view stringAt(std::string_view name) const;
};

}  // namespace gpurr
