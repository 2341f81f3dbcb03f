#include "support/json_value.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/error.h"
#include "support/text.h"

namespace gpurr {
namespace {

using Kind = JsonValue::Kind;

std::string excerpt(std::string_view text) {
  constexpr size_t kLongest = 40;
  return text.size() <= kLongest ? std::string(text) : format("{}...", text.substr(0, kLongest));
}

Error mismatch(const JsonValue& value, std::string_view wanted) {
  std::string found = excerpt(value.text);
  if (value.kind == Kind::null) found = "null";
  if (value.kind == Kind::string) found = format("\"{}\"", found);
  if (value.kind == Kind::array) found = "a list";
  if (value.kind == Kind::object) found = "an object";
  return badInput("{} should be {}, not {}", value.key.empty() ? "an item" : format("'{}'", excerpt(value.key)), wanted,
                  found);
}

template <class Number>
std::optional<Number> parsed(std::string_view text) {
  Number result{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), result);
  return error == std::errc() && end == text.end() ? std::optional(result) : std::nullopt;
}

// Only what follows the point passes through a double: microseconds since 1970 would lose their fractions in one.
std::optional<int64_t> scaled(std::string_view text, int64_t scale) {
  const size_t point = text.find_first_of("eE") != std::string_view::npos ? 0 : std::min(text.find('.'), text.size());
  const auto whole = point == 0 ? 0 : parsed<int64_t>(text.substr(0, point));
  const auto rest = point == text.size() ? 0.0 : parsed<double>(text.substr(point));
  if (!whole || !rest) return std::nullopt;
  const double part = *rest * static_cast<double>(point > 0 && text.front() == '-' ? -scale : scale);
  int64_t result = 0;
  const bool fits = std::abs(part) < 0x1p62 && !__builtin_mul_overflow(*whole, scale, &result) &&
                    !__builtin_add_overflow(result, std::llround(part), &result);
  return fits ? std::optional(result) : std::nullopt;
}

std::optional<int64_t> wholeNumberIn(const JsonValue& value) {
  if (value.kind != Kind::number) return std::nullopt;
  if (const auto exact = parsed<int64_t>(value.text)) return exact;
  const auto decimal = parsed<double>(value.text);
  return decimal && std::floor(*decimal) == *decimal ? scaled(value.text, 1) : std::nullopt;
}

}  // namespace

const JsonValue* JsonValue::find(std::string_view name) const {
  if (kind != Kind::object) return nullptr;
  const auto found = std::ranges::find(children, name, &JsonValue::key);
  return found == children.end() || found->kind == Kind::null ? nullptr : &*found;
}

const JsonValue& JsonValue::at(std::string_view name) const {
  if (kind != Kind::object) throw mismatch(*this, "an object");
  if (const JsonValue* member = find(name)) return *member;
  throw badInput("'{}' is missing", name);
}

void JsonValue::requireOnly(std::span<const std::string_view> keys) const {
  if (kind != Kind::object) throw mismatch(*this, "an object");
  for (auto member = children.begin(); member != children.end(); ++member) {
    if (std::ranges::find(keys, member->key) == keys.end()) {
      throw badInput("the key '{}' is unknown", excerpt(member->key)).advising(joined({keys.begin(), keys.end()}));
    }
    if (std::ranges::find(children.begin(), member, member->key, &JsonValue::key) != member) {
      throw badInput("'{}' is given twice", member->key);
    }
  }
}

const std::string& JsonValue::asString() const {
  if (kind != Kind::string) throw mismatch(*this, "a string");
  return text;
}

bool JsonValue::asBoolean() const {
  if (kind != Kind::boolean) throw mismatch(*this, "true or false");
  return text == "true";
}

const std::vector<JsonValue>& JsonValue::asArray() const {
  if (kind != Kind::array) throw mismatch(*this, "a list");
  return children;
}

int64_t JsonValue::asInteger(int64_t least, int64_t most) const {
  const std::optional<int64_t> value = wholeNumberIn(*this);
  if (value && *value >= least && *value <= most) return *value;
  throw mismatch(*this, format("a whole number from {}{}", least, most == INT64_MAX ? "" : format(" to {}", most)));
}

std::vector<int64_t> JsonValue::asIntegers(int64_t least, int64_t most) const {
  std::vector<int64_t> values;
  values.reserve(asArray().size());
  try {
    for (const JsonValue& item : children) values.push_back(item.asInteger(least, most));
  } catch (const Error& error) {
    throw key.empty() ? error : error.within(format("'{}'", key));
  }
  return values;
}

int64_t JsonValue::asScaled(int64_t scale) const {
  const auto value = kind == Kind::number ? scaled(text, scale) : std::nullopt;
  if (!value) throw mismatch(*this, format("a number below {}", INT64_MAX / scale));
  return *value;
}

int64_t JsonValue::integerOr(std::string_view name, int64_t otherwise, int64_t least, int64_t most) const {
  const JsonValue* member = find(name);
  return member != nullptr ? member->asInteger(least, most) : otherwise;
}

bool JsonValue::booleanOr(std::string_view name, bool otherwise) const {
  const JsonValue* member = find(name);
  return member != nullptr ? member->asBoolean() : otherwise;
}

std::string_view JsonValue::stringAt(std::string_view name) const {
  const JsonValue* member = find(name);
  return member != nullptr && member->kind == Kind::string ? std::string_view(member->text) : std::string_view();
}

}  // namespace gpurr
