// Small vocabulary shared by every folder.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace gpurr {

using Nanoseconds = std::chrono::nanoseconds;

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;
using MutableBytes = std::span<std::byte>;

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = 1024 * kMiB;

// Ids and addresses are enums without names, so that mixing them does not compile. This gives their number.
template <class Enum>
  requires std::is_enum_v<Enum>
constexpr auto number(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

template <class T>
constexpr T divideUp(T value, std::type_identity_t<T> divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

template <class T>
constexpr T roundUp(T value, std::type_identity_t<T> step) {
  return divideUp(value, step) * step;
}

template <class T>
constexpr T roundDown(T value, std::type_identity_t<T> step) {
  return value / step * step;
}

template <class T>
  requires std::is_trivially_copyable_v<T>
ByteView bytesOf(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

inline ByteView bytesOfText(std::string_view text) { return std::as_bytes(std::span(text)); }
inline std::string_view textOf(ByteView bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// Reads a value from memory of any alignment.
template <class T>
  requires std::is_trivially_copyable_v<T>
T loadUnaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// For std::visit.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

// Base of classes that own a resource and stay where they were made.
class Immovable {
 public:
  Immovable(const Immovable&) = delete;
  Immovable& operator=(const Immovable&) = delete;

 protected:
  Immovable() = default;
  ~Immovable() = default;
};

}  // namespace gpurr
