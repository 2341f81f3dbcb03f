#include "virtual_device/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "virtual_device/refusal.h"

namespace gpurr::virtual_device {
namespace {

constexpr uint64_t kPageBytes = 2 * kMiB;
constexpr uint64_t kReservationAlignment = 32 * kMiB;
constexpr uint64_t kLitteredBytes = 64 * kKiB;
constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

bool mapIfFree(const AddressRange& range, int protection) {
  void* mapped = mmap(hostPointer(range.start), range.size, protection, kAnonymous | MAP_FIXED_NOREPLACE, -1, 0);
  require(mapped != MAP_FAILED || errno == EEXIST, CUDA_ERROR_OUT_OF_MEMORY);
  return mapped != MAP_FAILED;
}

// Differently in each process, and only at the start, so that a large allocation stays untouched.
void litter(const AddressRange& range) {
  std::memset(hostPointer(range.start), 1 + getpid() % 255, std::min(range.size, kLitteredBytes));
}

}  // namespace

DeviceAddress Memory::mapFirstFree(uint64_t size, uint64_t alignment, int protection) const {
  DeviceAddress address = firstAddress_;
  for (auto next = blocks_.lower_bound(address);; address = address + alignment) {
    // Known blocks are stepped over without asking the kernel.
    for (; next != blocks_.end() && next->first < address + size; ++next) {
      address = std::max(address, DeviceAddress{roundUp(number(next->second.range.end()), alignment)});
    }
    if (mapIfFree({address, size}, protection)) return address;
  }
}

DeviceAddress Memory::allocateGlobal(uint64_t size) {
  const DeviceAddress start = allocate(Space::device, size);
  blocks_.at(start).backing = Backing::global;
  std::memset(hostPointer(start), 0, std::min(size, kLitteredBytes));
  return start;
}

DeviceAddress Memory::allocate(Space space, uint64_t size) {
  require(size > 0);
  require(space != Space::device || size <= freeBytes(), CUDA_ERROR_OUT_OF_MEMORY);
  const AddressRange range{mapFirstFree(roundUp(size, kPageBytes), kPageBytes, PROT_READ | PROT_WRITE), size};
  add({range, space, Backing::own});
  return range.start;
}

void Memory::pin(const AddressRange& hostMemory) {
  require(hostMemory.size > 0);
  require(blockAt(hostMemory.start) == nullptr, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  add({hostMemory, Space::pinned, Backing::programs});
}

DeviceAddress Memory::reserve(uint64_t size, DeviceAddress wish) {
  require(size > 0 && size % kPageBytes == 0);
  const bool granted =
      number(wish) != 0 && number(wish) % kReservationAlignment == 0 && mapIfFree({wish, size}, PROT_NONE);
  const DeviceAddress start = granted ? wish : mapFirstFree(size, kReservationAlignment, PROT_NONE);
  reservations_[start] = {start, size};
  return start;
}

void Memory::unreserve(const AddressRange& range) {
  const auto found = reservations_.find(range.start);
  require(found != reservations_.end() && found->second == range);
  munmap(hostPointer(range.start), range.size);
  reservations_.erase(found);
}

void Memory::map(Space space, const AddressRange& range) {
  require(number(range.start) % kPageBytes == 0 && range.size % kPageBytes == 0 && blockAt(range.start) == nullptr);
  require(std::ranges::any_of(reservations_, [&](const auto& entry) { return entry.second.contains(range); }));
  require(space != Space::device || range.size <= freeBytes(), CUDA_ERROR_OUT_OF_MEMORY);
  require(mprotect(hostPointer(range.start), range.size, PROT_READ | PROT_WRITE) == 0, CUDA_ERROR_OUT_OF_MEMORY);
  add({range, space, Backing::reservation});
}

void Memory::add(const Block& block) {
  blocks_[block.range.start] = block;
  if (block.space != Space::device) return;
  used_[block.card] += block.range.size;
  if (litters_) litter(block.range);
}

void Memory::release(DeviceAddress start) {
  const auto found = blocks_.extract(start);
  require(!found.empty());
  const auto& [range, space, backing, writer, card] = found.mapped();
  if (space == Space::device) used_[card] -= range.size;
  if (backing == Backing::own || backing == Backing::global)
    munmap(hostPointer(start), roundUp(range.size, kPageBytes));
  if (backing == Backing::reservation) {
    require(mmap(hostPointer(start), range.size, PROT_NONE, kAnonymous | MAP_FIXED, -1, 0) != MAP_FAILED);
  }
}

void Memory::clear() {
  std::erase_if(blocks_, [&](const auto& entry) {
    const auto& [range, space, backing, writer, card] = entry.second;
    if (card != calledCard) return false;
    if (backing == Backing::reservation || backing == Backing::global) return false;  // it belongs to no context
    if (space == Space::device) used_[card] -= range.size;
    if (backing == Backing::own) munmap(hostPointer(range.start), roundUp(range.size, kPageBytes));
    return true;
  });
}

const Memory::Block* Memory::blockAt(DeviceAddress address) const {
  const auto after = blocks_.upper_bound(address);
  return after != blocks_.begin() && std::prev(after)->second.range.contains(address) ? &std::prev(after)->second
                                                                                      : nullptr;
}

void Memory::noteSkippedWrite(DeviceAddress within, const std::string& kernel) {
  if (const Block* block = blockAt(within)) blocks_.at(block->range.start).skippedWriter = kernel;
}

void Memory::noteOverwritten(const AddressRange& range) {
  const auto found = blocks_.find(range.start);
  if (found != blocks_.end() && found->second.range == range) found->second.skippedWriter.clear();
}

const std::string* Memory::skippedWriterOf(DeviceAddress address) const {
  const Block* block = blockAt(address);
  return block != nullptr && !block->skippedWriter.empty() ? &block->skippedWriter : nullptr;
}

AddressRange Memory::allocationAt(DeviceAddress address) const {
  require(blockAt(address) != nullptr, CUDA_ERROR_NOT_FOUND);
  return blockAt(address)->range;
}

Space Memory::spaceOf(DeviceAddress address) const {
  const Block* block = blockAt(address);
  return block != nullptr ? block->space : Space::pageable;
}

bool Memory::isReachable(const AddressRange& range) const {
  for (DeviceAddress next = range.start; next < range.end(); next = blockAt(next)->range.end()) {
    if (blockAt(next) == nullptr) return false;
  }
  return true;
}

MutableBytes Memory::view(const AddressRange& range) const {
  require(isReachable(range), CUDA_ERROR_ILLEGAL_ADDRESS);
  return {hostPointer(range.start), range.size};
}

}  // namespace gpurr::virtual_device
