// Numbers that name parts of a GPU or places in its memory. Each has its own type.
#pragma once

#include <cstdint>

#include "support/basics.h"

namespace gpurr::inline gpu {

enum class SmId : uint16_t {};     // as %smid reports it
enum class TpcId : uint16_t {};    // logical: TPCs are numbered by their lowest SM
enum class MaskBit : uint16_t {};  // physical: the bit of a QMD's mask that disables a TPC
enum class StreamId : uint32_t {};

enum class DeviceAddress : uint64_t {};

constexpr DeviceAddress operator+(DeviceAddress address, uint64_t offset) {
  return DeviceAddress{number(address) + offset};
}
constexpr uint64_t operator-(DeviceAddress later, DeviceAddress earlier) { return number(later) - number(earlier); }

// With unified addressing, the host and the GPU use the same number for the same memory.
inline DeviceAddress addressOf(const void* pointer) { return DeviceAddress{reinterpret_cast<uintptr_t>(pointer)}; }
inline std::byte* hostPointer(DeviceAddress address) { return reinterpret_cast<std::byte*>(number(address)); }

struct AddressRange {
  DeviceAddress start{};
  uint64_t size = 0;

  DeviceAddress end() const { return start + size; }
  bool contains(DeviceAddress address) const { return address >= start && address < end(); }
  bool contains(const AddressRange& other) const { return contains(other.start) && other.size <= end() - other.start; }
  bool operator==(const AddressRange&) const = default;
};

}  // namespace gpurr::inline gpu
