// Writes JSON as it is produced, in printable ASCII. Bytes that are not UTF-8 become replacement characters.
#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <ranges>

#include "support/sink.h"

namespace gpurr {

class JsonWriter : Immovable {
 public:
  explicit JsonWriter(Sink& sink);
  ~JsonWriter();

  // `members()` writes the object's fields, and `items()` the array's values.
  void object(const std::invocable auto& members) {
    beginObject();
    members();
    endObject();
  }
  void array(const std::invocable auto& items) {
    beginArray();
    items();
    endArray();
  }

  void field(std::string_view name, const auto& content) {
    key(name);
    value(content);
  }
  void object(std::string_view name, const std::invocable auto& members) {
    key(name);
    object(members);
  }
  void array(std::string_view name, const std::invocable auto& items) {
    key(name);
    array(items);
  }
  // An array with one object for each item. `members(item)` writes its fields.
  void objects(std::string_view name, const auto& items, const auto& members) {
    array(name, [&] {
      for (const auto& item : items) object([&] { members(item); });
    });
  }

  // Durations are written in nanoseconds, enums as numbers, phrases and notes as text, ranges as arrays, and an empty
  // optional as null.
  template <class T>
  void value(const T& content) {
    if constexpr (std::same_as<T, std::nullopt_t>) {
      writeNull();
    } else if constexpr (std::same_as<T, bool>) {
      writeBoolean(content);
    } else if constexpr (std::signed_integral<T>) {
      writeSigned(content);
    } else if constexpr (std::unsigned_integral<T>) {
      writeUnsigned(content);
    } else if constexpr (std::floating_point<T>) {
      writeDouble(content);
    } else if constexpr (std::is_enum_v<T>) {
      value(number(content));
    } else if constexpr (std::same_as<T, Nanoseconds>) {
      writeSigned(content.count());
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      writeString(content);
    } else if constexpr (requires { content.text(spelling_); }) {
      writeString(content.text(spelling_));
    } else if constexpr (std::ranges::range<const T>) {
      array([&] {
        for (const auto& item : content) value(item);
      });
    } else {
      if (!content) return writeNull();
      value(*content);
    }
  }

  // Puts whatever comes next on a new line.
  void breakLine();

 private:
  struct State;

  void beginObject();
  void endObject();
  void beginArray();
  void endArray();
  void key(std::string_view name);
  void writeNull();
  void writeBoolean(bool content);
  void writeSigned(int64_t content);
  void writeUnsigned(uint64_t content);
  void writeDouble(double content);
  void writeString(std::string_view content);

  Spelling spelling_;
  std::unique_ptr<State> state_;
};

// Writes one object and ends the line. `members(json)` writes its fields.
void writeJsonObject(Sink& sink, const std::invocable<JsonWriter&> auto& members) {
  JsonWriter json(sink);
  json.object([&] { members(json); });
  sink.write("\n");
}

// For a field that is null where it does not apply.
template <class T>
std::optional<T> nullUnless(bool applies, T content) {
  return applies ? std::optional(std::move(content)) : std::nullopt;
}

}  // namespace gpurr
