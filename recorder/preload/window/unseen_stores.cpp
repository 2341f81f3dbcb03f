#include "recorder/preload/window/unseen_stores.h"

#include <algorithm>

#include "recorder/preload/window/host_side.h"
#include "support/units.h"

namespace gpurr::inline recorder {
namespace {

using How = message::Ordered::How;
using message::Piece;

constexpr uint64_t kLargestManagedReadWhole = 16 * kMiB;
// For each window; about half a second's reading.
constexpr uint64_t kMostBytesComparedInVain = kGiB;
constexpr uint64_t kBytesFollowedAtAPointer = 4 * kMiB;

std::set<DeviceAddress> pointersInto(const AddressRange& range, ByteView arguments) {
  std::set<DeviceAddress> pointers;
  for (size_t at = 0; at + sizeof(DeviceAddress) <= arguments.size(); at += sizeof(DeviceAddress)) {
    if (const auto address = loadUnaligned<DeviceAddress>(&arguments[at]); range.contains(address))
      pointers.insert(address);
  }
  return pointers;
}

// By their offsets.
std::set<uint64_t> piecesAt(const std::set<DeviceAddress>& pointers, const AddressRange& range) {
  std::set<uint64_t> pieces;
  for (const DeviceAddress pointer : pointers) {
    const uint64_t first = roundDown(pointer - range.start, Piece::kBytes);
    for (uint64_t at = first; at < std::min(first + kBytesFollowedAtAPointer, range.size); at += Piece::kBytes)
      pieces.insert(at);
  }
  return pieces;
}

Copy uploadOf(const AddressRange& range) {
  return {{Space::device, range.start}, {Space::pinned, range.start}, {range.size}};
}
Copy downloadOf(const AddressRange& range) {
  return {{Space::pinned, range.start}, {Space::device, range.start}, {range.size}};
}

// Zeros have the hash zero, so fresh memory needs no hashing.
size_t hashOf(ByteView piece) {
  const bool isZeros = piece[0] == std::byte{0} && std::memcmp(piece.data(), piece.data() + 1, piece.size() - 1) == 0;
  return isZeros ? 0 : std::hash<std::string_view>()(textOf(piece));
}

void sendCopy(const Outbox& outbox, Serial stream, const Copy& copy, ByteView bytes) {
  const Serial transfer = nextSerial();
  outbox.send(message::Copied{issuedNow(stream), {}, copy, transfer, true});
  outbox.sendPieces(transfer, copy.isUpload() ? Piece::Use::store : Piece::Use::digest, bytes);
  outbox.send(message::HostBytesTaken{transfer, hostNow()});
}

}  // namespace

bool UnseenStores::Known::update(uint64_t offset, ByteView piece) {
  const size_t index = offset / Piece::kBytes;
  hashes.resize(std::max(hashes.size(), index + 1));
  const size_t hash = hashOf(piece);
  return std::exchange(hashes[index], hash) != hash;
}

bool UnseenStores::isCompared(const LiveAllocation& allocation) {
  return allocation.isShared ||
         (allocation.kind == message::MemoryKind::managed && allocation.range.size > kLargestManagedReadWhole);
}

void UnseenStores::beforeWork(const LiveAllocation& allocation, ByteView arguments, CUstream stream) {
  std::unique_lock lock(mutex_);
  if (!isCompared(allocation)) {
    std::vector<LiveAllocation>& used = usedByThread_[threadNumber()];
    awaiting_ = usedByThread_.size();
    if (std::ranges::count(used, allocation.serial, &LiveAllocation::serial) > 0) return;  // by another node of a graph
    used.push_back(allocation);
    lock.unlock();
    return sendWhole(allocation, uploadOf(allocation.range), stream);
  }

  // Until it has waited for the GPU, the host leaves alone a buffer that it gave to the GPU. It may fill other buffers.
  Known& known = known_[allocation.serial];
  if (allocation.isShared || known.hostWaitsAtLastUse != hostWaitsSoFar()) known.pointersInUse.clear();
  std::set<DeviceAddress> pointers = pointersInto(allocation.range, arguments);
  std::erase_if(pointers, [&](DeviceAddress pointer) { return !known.pointersInUse.insert(pointer).second; });
  if (pointers.empty()) return;

  const bool isUnknown = !known.hostWaitsAtLastUse && !known.wasSaved;
  if (process_.streams.anyIsCapturing()) {
    known.wasNotAlwaysCompared = true;
    known.followed.clear();
  } else if (isUnknown || bytesComparedInVain_ + allocation.range.size <= kMostBytesComparedInVain) {
    compare(allocation, {}, known, stream);
  } else {
    known.wasNotAlwaysCompared = true;
    compare(allocation, piecesAt(pointers, allocation.range), known, stream);
  }
  known.hostWaitsAtLastUse = hostWaitsSoFar();
}

void UnseenStores::afterWork(CUstream stream) noexcept {
  try {
    std::unique_lock lock(mutex_);
    const auto used = usedByThread_.extract(threadNumber());
    awaiting_ = usedByThread_.size();
    lock.unlock();
    if (!used) return;
    for (const LiveAllocation& allocation : used.mapped()) sendWhole(allocation, downloadOf(allocation.range), stream);
  } catch (const std::exception&) {
    return;  // the collector counts a copy without its bytes
  }
}

void UnseenStores::sendWhole(const LiveAllocation& allocation, const Copy& copy, CUstream stream) const {
  if (!allocation.isStillMapped()) return;
  const HostSide hostSide{window_.outbox(), copy};
  window_.outbox().send(
      message::Copied{issuedNow(process_.streams.serialOf(stream)), {}, copy, hostSide.transfer, true});
  hostSide.takeInStreamOrder(process_.driver, stream);
}

void UnseenStores::compare(const LiveAllocation& allocation, const std::set<uint64_t>& pieces, Known& known,
                           CUstream stream) {
  const Outbox& outbox = window_.outbox();
  const Serial serial = process_.streams.serialOf(stream);
  window_.awaitGpu();
  const OutsideCapture outside(process_.driver);
  const Window::Pause pause(outbox);
  bool hasChanged = false;
  const auto comparePiece = [&](uint64_t offset, ByteView piece) {
    if (!known.update(offset, piece)) {
      bytesComparedInVain_ += piece.size();
      return;
    }
    if (!std::exchange(hasChanged, true)) outbox.send(message::Ordered{issuedNow(), How::hostWaitForDevice});
    // If a kernel made the change, the upload would hide a replay's mistake.
    const AddressRange range{allocation.range.start + offset, piece.size()};
    if (known.hostWaitsAtLastUse) sendCopy(outbox, serial, downloadOf(range), piece);
    sendCopy(outbox, serial, uploadOf(range), piece);
  };
  if (pieces.empty()) window_.read(allocation, comparePiece);
  for (const uint64_t offset : pieces) {
    LiveAllocation part = allocation;
    part.range = {allocation.range.start + offset, std::min(Piece::kBytes, allocation.range.size - offset)};
    window_.read(part, [&](uint64_t /*offset*/, ByteView piece) { comparePiece(offset, piece); });
    known.followed.insert(offset);
  }
  if (hasChanged) outbox.send(message::Ordered{issuedNow(serial), How::hostWaitForStream});
  pause.end();
}

void UnseenStores::readAtStart(const LiveAllocation& allocation, const PieceVisitor& visit) {
  const std::scoped_lock lock(mutex_);
  Known& known = known_[allocation.serial];
  known.wasSaved = true;
  window_.read(allocation, [&](uint64_t offset, ByteView piece) {
    known.update(offset, piece);
    visit(offset, piece);
  });
}

void UnseenStores::readAgain(const LiveAllocation& allocation, const PieceVisitor& visit) {
  constexpr size_t kHashOfNothing = 1;
  const std::scoped_lock lock(mutex_);
  Known& known = known_[allocation.serial];
  bytesComparedInVain_ = 0;
  window_.read(allocation, [&](uint64_t offset, ByteView piece) {
    if (known.update(offset, piece)) known.hashes[offset / Piece::kBytes] = kHashOfNothing;
    visit(offset, piece);
  });
}

void UnseenStores::readAtEnd(const LiveAllocation& allocation, const PieceVisitor& visit) {
  const std::scoped_lock lock(mutex_);
  Known& known = known_[allocation.serial];
  bool hasChanged = false;
  window_.read(allocation, [&](uint64_t offset, ByteView piece) {
    hasChanged =
        hasChanged || (known.wasNotAlwaysCompared && !known.followed.contains(offset) && known.update(offset, piece));
    visit(offset, piece);
  });
  // Memory that ends as it was last seen has had no stores to miss.
  if (!hasChanged) return;
  window_.outbox().lose(
      Harm::measurement,
      format("stores by {} to {} of {} memory may be missing, since reading it before every launch took too long",
             allocation.isShared ? "other processes" : "the host", formatSize(allocation.range.size),
             allocation.isShared ? "shared" : "managed"));
}

}  // namespace gpurr::inline recorder
