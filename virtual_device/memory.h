// The virtual device's memory. It is host memory at the same addresses, and costs nothing until it is touched.
#pragma once

#include <map>
#include <string>

#include "gpu/transfer.h"
#include "virtual_device/called_card.h"

namespace gpurr::virtual_device {

class Memory : Immovable {
 public:
  Memory(uint64_t capacity, DeviceAddress firstAddress, bool litters)
      : capacity_(capacity), firstAddress_(firstAddress), litters_(litters) {}

  // As on a card, addresses recur. With `litters`, fresh device memory does not read as zeros either; a dry run goes
  // without, since it must take the same path every time.
  DeviceAddress allocate(Space space, uint64_t size);
  // Zeroed, and not freed with the context.
  DeviceAddress allocateGlobal(uint64_t size);
  void pin(const AddressRange& hostMemory);

  // As the driver does, grants the wish only if it is free and aligned to 32 MiB.
  DeviceAddress reserve(uint64_t size, DeviceAddress wish);
  void unreserve(const AddressRange& range);
  void map(Space space, const AddressRange& range);

  // Undoes allocate(), pin() or map().
  void release(DeviceAddress start);
  void clear();

  uint64_t freeBytes() const { return capacity_ - used_[calledCard]; }

  // In a dry run, an allocation remembers the last kernel that might have written to it, until all of it is
  // overwritten.
  void noteSkippedWrite(DeviceAddress within, const std::string& kernel);
  void noteOverwritten(const AddressRange& range);
  const std::string* skippedWriterOf(DeviceAddress address) const;

  // Throws unless the address is in one.
  AddressRange allocationAt(DeviceAddress address) const;
  Space spaceOf(DeviceAddress address) const;
  bool isReachable(const AddressRange& range) const;
  // Throws the GPU's fault unless it can reach every byte.
  MutableBytes view(const AddressRange& range) const;

 private:
  enum class Backing : uint8_t { own, global, programs, reservation };
  struct Block {
    AddressRange range;
    Space space{};
    Backing backing{};
    std::string skippedWriter;
    int card = calledCard;
  };

  DeviceAddress mapFirstFree(uint64_t size, uint64_t alignment, int protection) const;
  void add(const Block& block);
  const Block* blockAt(DeviceAddress address) const;

  uint64_t capacity_;
  DeviceAddress firstAddress_;
  bool litters_;
  mutable std::map<int, uint64_t> used_;  // by card
  std::map<DeviceAddress, Block> blocks_;
  std::map<DeviceAddress, AddressRange> reservations_;
};

}  // namespace gpurr::virtual_device
