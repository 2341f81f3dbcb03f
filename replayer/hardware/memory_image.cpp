#include "replayer/hardware/memory_image.h"

#include <algorithm>

namespace gpurr {
namespace {

constexpr uint64_t kBounceBytes = 16 * kPieceBytes;
constexpr uint64_t kAlignment = 256;

}  // namespace

MemoryImage::MemoryImage(const Driver& driver, const Trace& trace, LoadedCode& code, Progress& progress)
    : driver_(driver),
      trace_(trace),
      code_(code),
      progress_(progress),
      stream_(createStream(driver)),
      bounce_(allocatePinned(driver, kBounceBytes)) {
  uint64_t total = 0;
  for (const Allocation& allocation : trace.allocations) {
    if (allocation.initial) total += roundUp(allocation.range.size, kAlignment);
  }
  try {
    if (total > 0) spare_ = allocateDevice(driver, total);
  } catch (const DriverError& error) {
    if (error.result() != CUDA_ERROR_OUT_OF_MEMORY) throw;
    return;
  }
  DeviceAddress next = spare_.get();
  for (uint32_t id = 0; id < trace.allocations.size(); ++id) {
    const std::optional<Content>& initial = trace.allocations[id].initial;
    if (!initial) continue;
    upload(*initial, spareCopies_[AllocationId{id}] = next);
    next = next + roundUp(initial->size, kAlignment);
  }
}

void MemoryImage::restoreWindowStart() {
  initialised_.clear();
  for (uint32_t id = 0; id < trace_.allocations.size(); ++id) {
    if (trace_.allocations[id].atWindowStart) initialise(AllocationId{id});
  }
}

void MemoryImage::initialise(AllocationId id) {
  initialised_.push_back(id);
  const Allocation& allocation = trace_[id];
  if (const auto spare = spareCopies_.find(id); spare != spareCopies_.end()) {
    copy(addressNow(allocation), spare->second, allocation.range.size);
  } else if (allocation.initial) {
    upload(*allocation.initial, addressNow(allocation));
  } else {
    clear({addressNow(allocation), allocation.range.size});
  }
}

Content MemoryImage::digest(AllocationId id) {
  const Allocation& allocation = trace_[id];
  Content content;
  while (content.size < allocation.range.size) {
    const MutableBytes part = bounce_.get().first(std::min(kBounceBytes, allocation.range.size - content.size));
    copy(addressOf(part.data()), addressNow(allocation) + content.size, part.size());
    code_.toRecording(part);
    appendDigest(content, part);
  }
  return content;
}

std::vector<Content> MemoryImage::digestInitialised() {
  std::vector<Content> digests;
  digests.reserve(initialised_.size());
  for (const AllocationId id : initialised_) digests.push_back(digest(id));
  return digests;
}

DeviceAddress MemoryImage::addressNow(const Allocation& allocation) const {
  if (allocation.kind != Allocation::Kind::global) return allocation.range.start;
  const std::optional<DeviceAddress> moved = code_.movedGlobal(allocation.range);
  if (!moved) throw badInput("the trace has two globals at {:#x}", number(allocation.range.start));
  return *moved;
}

void MemoryImage::upload(const Content& content, DeviceAddress to) {
  for (uint64_t offset = 0; offset < content.size; offset += kBounceBytes) {
    const MutableBytes part = bounce_.get().first(std::min(kBounceBytes, content.size - offset));
    const auto pieces = std::span(content.pieces).subspan(offset / kPieceBytes, divideUp(part.size(), kPieceBytes));
    if (std::ranges::all_of(pieces, &Hash::isOfZeros)) {
      clear({to + offset, part.size()});
      continue;
    }
    progress_.pause();
    trace_.blobs->read(content, part, offset);
    code_.toReplay(part);
    copy(to + offset, addressOf(part.data()), part.size());
  }
}

void MemoryImage::clear(const AddressRange& range) {
  progress_.setUp();
  driver_.memsetD8Async(number(range.start), 0, range.size, stream_.get());
  driver_.streamSynchronize(stream_.get());
}

void MemoryImage::copy(DeviceAddress to, DeviceAddress from, uint64_t size) {
  progress_.setUp();
  driver_.memcpyAsync(number(to), number(from), size, stream_.get());
  driver_.streamSynchronize(stream_.get());
}

}  // namespace gpurr
