#include "replayer/hardware/load/memory_image.h"

#include "replayer/hardware/load/in_parallel.h"

namespace gpurr::inline replayer {
namespace {

constexpr uint64_t kBounceBytes = 64 * kPieceBytes;
constexpr uint64_t kAlignment = 256;

}  // namespace

MemoryImage::MemoryImage(const Driver& driver, const BuiltinKernels& kernels, const Trace& trace, LoadedCode& code,
                         Progress& progress)
    : driver_(driver),
      kernels_(kernels),
      trace_(trace),
      code_(code),
      progress_(progress),
      stream_(createStream(driver)),
      bounce_(allocatePinned(driver, kBounceBytes)) {
  std::vector<AddressRange> ranges;
  for (uint32_t id = 0; id < trace.allocations.size(); ++id) {
    const Allocation& allocation = trace.allocations[id];
    if (!allocation.atWindowStart) continue;
    fill(allocation, 0, allocation.range.size);
    firstPieceOf_[AllocationId{id}] = pieces_.size();
    for (uint64_t offset = 0; offset < allocation.range.size; offset += kPieceBytes) {
      pieces_.push_back({AllocationId{id}});
      ranges.push_back({addressNow(allocation) + offset, std::min(kPieceBytes, allocation.range.size - offset)});
    }
  }
  if (pieces_.empty()) return;

  ranges_ = allocatePinned<AddressRange>(driver, ranges.size());
  std::ranges::copy(ranges, ranges_.get().begin());
  sums_ = allocatePinned<uint64_t>(driver, ranges.size());
  sumsOnGpu_ = allocateDevice(driver, sums_.get().size_bytes());
  takeSums();
  for (size_t piece = 0; piece < pieces_.size(); ++piece) pieces_[piece].initialSum = sums_.get()[piece];
}

void MemoryImage::restoreWindowStart() {
  noteWork();  // another image may be of the same memory
  takeSums();
  std::vector<size_t> changed;
  std::vector<size_t> firstTime;
  for (size_t piece = 0; piece < pieces_.size(); ++piece) {
    if (!differs(piece)) continue;
    changed.push_back(piece);
    if (!std::exchange(pieces_[piece].hasChanged, true)) firstTime.push_back(piece);
  }
  restore(changed);
  keepSpares(firstTime);
}

void MemoryImage::restoreUsualChanges() {
  std::vector<size_t> usual;
  for (size_t piece = 0; piece < pieces_.size(); ++piece) {
    if (pieces_[piece].hasChanged) usual.push_back(piece);
  }
  restore(usual);
}

void MemoryImage::restore(const std::vector<size_t>& pieces) {
  initialisedLater_.clear();
  sumsAreCurrent_ = false;
  for (size_t next = 0; next < pieces.size();) {
    const Piece& first = pieces_[pieces[next]];
    AddressRange stretch = ranges_.get()[pieces[next]];
    const auto continues = [&](size_t piece) {
      const std::optional<DeviceAddress> spare =
          first.spare ? std::optional(*first.spare + stretch.size) : std::nullopt;
      return pieces_[piece].allocation == first.allocation && ranges_.get()[piece].start == stretch.end() &&
             pieces_[piece].spare == spare;
    };
    while (++next < pieces.size() && continues(pieces[next])) stretch.size += ranges_.get()[pieces[next]].size;

    const Allocation& allocation = trace_[first.allocation];
    if (first.spare) {
      copy(stretch.start, *first.spare, stretch.size);
    } else {
      fill(allocation, stretch.start - addressNow(allocation), stretch.size);
    }
  }
  wait();
}

void MemoryImage::keepSpares(const std::vector<size_t>& pieces) {
  uint64_t total = 0;
  for (const size_t piece : pieces) total += roundUp(ranges_.get()[piece].size, kAlignment);
  if (total == 0) return;
  try {
    spares_.push_back(allocateDevice(driver_, total));
  } catch (const DriverError& error) {
    if (error.result() == CUDA_ERROR_OUT_OF_MEMORY) return;
    throw;
  }
  DeviceAddress next = spares_.back().get();
  for (const size_t piece : pieces) {
    const AddressRange& range = ranges_.get()[piece];
    copy(pieces_[piece].spare.emplace(next), range.start, range.size);
    next = next + roundUp(range.size, kAlignment);
  }
  wait();
}

void MemoryImage::initialise(AllocationId id) {
  initialisedLater_.insert(id);
  sumsAreCurrent_ = false;
  fill(trace_[id], 0, trace_[id].range.size);
  wait();
}

std::vector<AddressRange> MemoryImage::changedBy(const std::function<void()>& work) {
  std::vector<AddressRange> changed;
  for (const AllocationId id : initialisedLater_) changed.push_back({addressNow(trace_[id]), trace_[id].range.size});
  takeSums();
  const std::vector<uint64_t> before(sums_.get().begin(), sums_.get().end());
  work();
  takeSums();
  for (size_t piece = 0; piece < pieces_.size(); ++piece) {
    if (sums_.get()[piece] == before[piece]) continue;
    const AddressRange& range = ranges_.get()[piece];
    const bool continues = !changed.empty() && changed.back().end() == range.start && piece > 0 &&
                           pieces_[piece - 1].allocation == pieces_[piece].allocation;
    if (!continues) changed.push_back({range.start, 0});
    changed.back().size += range.size;
  }
  return changed;
}

void MemoryImage::takeSums() {
  if (pieces_.empty() || std::exchange(sumsAreCurrent_, true)) return;
  kernels_.launchChecksum(stream_.get(), ranges_.get(), sumsOnGpu_.get(), sums_.get());
  wait();
}

std::optional<Hash> MemoryImage::knownHash(AllocationId id, size_t index) const {
  const auto first = firstPieceOf_.find(id);
  if (first == firstPieceOf_.end()) return std::nullopt;
  const size_t piece = first->second + index;
  if (!differs(piece)) return trace_[id].initial ? trace_[id].initial->pieces[index] : Hash();
  const std::optional<Hashed>& last = pieces_[piece].lastHashed;
  if (last && last->sum == sums_.get()[piece] && code_.patchesAsAtStart()) return last->hash;
  return std::nullopt;
}

void MemoryImage::rememberHashes(AllocationId id, const Content& content) {
  const auto first = firstPieceOf_.find(id);
  if (first == firstPieceOf_.end() || !code_.patchesAsAtStart()) return;
  for (size_t index = 0; index < content.pieces.size(); ++index) {
    const size_t piece = first->second + index;
    if (differs(piece)) pieces_[piece].lastHashed = Hashed{sums_.get()[piece], content.pieces[index]};
  }
}

Content MemoryImage::digest(AllocationId id) {
  const Allocation& allocation = trace_[id];
  Content content{allocation.range.size, std::vector<Hash>(divideUp(allocation.range.size, kPieceBytes))};
  if (firstPieceOf_.contains(id)) takeSums();

  for (size_t begin = 0, end = 0; begin < content.pieces.size(); begin = end) {
    end = begin + 1;
    if (const std::optional<Hash> known = knownHash(id, begin)) {
      content.pieces[begin] = *known;
      continue;
    }
    while (end < content.pieces.size() && end - begin < kBounceBytes / kPieceBytes && !knownHash(id, end)) ++end;
    const MutableBytes bytes = bounce_.get().first(std::min(end * kPieceBytes, content.size) - begin * kPieceBytes);
    copy(addressOf(bytes.data()), addressNow(allocation) + begin * kPieceBytes, bytes.size());
    wait();
    inParallel(bytes, [&](uint64_t offset, MutableBytes part) {
      code_.toRecording(part);
      std::ranges::copy(digestOf(part).pieces, &content.pieces[begin + offset / kPieceBytes]);
    });
  }
  rememberHashes(id, content);
  return content;
}

Bytes MemoryImage::read(AllocationId id, size_t piece) {
  const MutableBytes bytes = bounce_.get().first(std::min(kPieceBytes, trace_[id].range.size - piece * kPieceBytes));
  copy(addressOf(bytes.data()), addressNow(trace_[id]) + piece * kPieceBytes, bytes.size());
  wait();
  code_.toRecording(bytes);
  return {bytes.begin(), bytes.end()};
}

std::vector<Content> MemoryImage::digestInitialised() {
  std::vector<Content> digests;
  digests.reserve(firstPieceOf_.size() + initialisedLater_.size());
  for (const auto& [id, piece] : firstPieceOf_) digests.push_back(digest(id));
  for (const AllocationId id : initialisedLater_) digests.push_back(digest(id));
  return digests;
}

DeviceAddress MemoryImage::addressNow(const Allocation& allocation) const {
  return code_.startOf(static_cast<AllocationId>(&allocation - trace_.allocations.data()));
}

// With its initial bytes, from a piece's start on.
void MemoryImage::fill(const Allocation& allocation, uint64_t offset, uint64_t size) {
  for (const uint64_t end = offset + size; offset < end; offset += kBounceBytes) {
    const MutableBytes bytes = bounce_.get().first(std::min(kBounceBytes, end - offset));
    const DeviceAddress to = addressNow(allocation) + offset;
    if (!allocation.initial ||
        std::ranges::all_of(
            std::span(allocation.initial->pieces).subspan(offset / kPieceBytes, divideUp(bytes.size(), kPieceBytes)),
            &Hash::isOfZeros)) {
      driver_.memsetD8Async(number(to), 0, bytes.size(), stream_.get());
      continue;
    }
    progress_.pause();
    inParallel(bytes, [&](uint64_t within, MutableBytes part) {
      trace_.blobs->read(*allocation.initial, part, offset + within);
      code_.toReplay(part);
    });
    copy(to, addressOf(bytes.data()), bytes.size());
    wait();
  }
}

void MemoryImage::copy(DeviceAddress to, DeviceAddress from, uint64_t size) {
  driver_.memcpyAsync(number(to), number(from), size, stream_.get());
}

void MemoryImage::wait() {
  progress_.setUp();
  driver_.streamSynchronize(stream_.get());
  progress_.pause();
}

}  // namespace gpurr::inline replayer
