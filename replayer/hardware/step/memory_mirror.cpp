#include "replayer/hardware/step/memory_mirror.h"

namespace gpurr::inline replayer {

MemoryMirror::MemoryMirror(const Machine& machine, const Trace& trace, LoadedTrace& loaded)
    : driver_(machine.driver()),
      kernels_(machine.kernels()),
      trace_(trace),
      loaded_(loaded),
      stream_(createStream(driver_)),
      bounce_(allocatePinned(driver_, kPieceBytes)) {
  for (uint32_t id = 0; id < trace.allocations.size(); ++id) {
    if (trace.allocations[id].atWindowStart) add(AllocationId{id});
  }
  takeSums();
  for (auto& [id, piece] : pieces_) piece.rememberedSum = piece.sum;
}

void MemoryMirror::add(AllocationId allocation) {
  const AddressRange range{loaded_.code.startOf(allocation), trace_[allocation].range.size};
  for (uint64_t offset = 0; offset < range.size; offset += kPieceBytes) {
    pieces_[{allocation, static_cast<uint32_t>(offset / kPieceBytes)}] = {
        {range.start + offset, std::min(kPieceBytes, range.size - offset)}};
  }
}

void MemoryMirror::remove(AllocationId allocation) {
  pieces_.erase(pieces_.lower_bound({allocation, 0}), pieces_.upper_bound({allocation, UINT32_MAX}));
}

void MemoryMirror::remember() {
  takeSums();
  for (auto& [id, piece] : pieces_) {
    if (std::exchange(piece.rememberedSum, piece.sum) != piece.sum) piece.bytes = download(piece.range);
  }
}

// The sums are current here, since remember() or changes() came after any work.
void MemoryMirror::restore(const std::set<PieceId>& zeroed) {
  bool lacksSums = false;
  for (auto& [id, piece] : pieces_) {
    piece.isZeroed = zeroed.contains(id);
    if (piece.isZeroed && piece.sum != piece.sumOfZeros) {
      driver_.memsetD8Async(number(piece.range.start), 0, piece.range.size, stream_.get());
      lacksSums = true;
    } else if (!piece.isZeroed && piece.sum != piece.rememberedSum) {
      upload(piece.range.start, onGpu(id));
      piece.sum = piece.rememberedSum.value();
    }
  }
  if (!lacksSums) return;
  takeSums();
  for (const PieceId id : zeroed) pieces_.at(id).sumOfZeros = pieces_.at(id).sum;
}

MemoryMirror::Checksums MemoryMirror::changes() {
  takeSums();
  Checksums changed;
  for (const auto& [id, piece] : pieces_) {
    if (piece.sum != (piece.isZeroed ? piece.sumOfZeros : piece.rememberedSum)) changed[id] = piece.sum;
  }
  return changed;
}

// What was remembered, with the pointers that the GPU needs.
Bytes MemoryMirror::onGpu(PieceId id) const {
  const Piece& piece = pieces_.at(id);
  if (piece.bytes) return *piece.bytes;
  Bytes bytes(piece.range.size);
  if (const std::optional<Content>& initial = trace_[id.allocation].initial)
    trace_.blobs->read(*initial, bytes, id.index * kPieceBytes);
  loaded_.code.toReplay(bytes);
  return bytes;
}

Bytes MemoryMirror::remembered(PieceId id) const {
  Bytes bytes = onGpu(id);
  loaded_.code.toRecording(bytes);
  return bytes;
}

Bytes MemoryMirror::present(PieceId id) {
  Bytes bytes = download(pieces_.at(id).range);
  loaded_.code.toRecording(bytes);
  return bytes;
}

void MemoryMirror::replace(PieceId id, Bytes bytes) {
  restore();
  loaded_.code.toReplay(bytes);
  upload(pieces_.at(id).range.start, bytes);
  remember();
}

AddressRange MemoryMirror::rangeIn(const LoadedCode& other, PieceId global) const {
  return {other.startOf(global.allocation) + global.index * kPieceBytes, pieces_.at(global).range.size};
}

void MemoryMirror::lendGlobals(LoadedCode& other) {
  lent_.clear();
  for (const auto& [id, piece] : pieces_) {
    if (trace_[id.allocation].kind != Allocation::Kind::global) continue;
    Bytes& bytes = lent_[id] = remembered(id);
    other.toReplay(bytes);
    upload(rangeIn(other, id).start, bytes);
  }
}

void MemoryMirror::takeBackGlobals(const LoadedCode& other) {
  for (const auto& [id, lent] : lent_) {
    Bytes bytes = download(rangeIn(other, id));
    if (bytes == lent) continue;
    other.toRecording(bytes);
    loaded_.code.toReplay(bytes);
    upload(pieces_.at(id).range.start, bytes);
  }
}

void MemoryMirror::takeSums() {
  const size_t count = pieces_.size();
  if (count == 0) return;
  if (count > ranges_.get().size()) {
    ranges_ = allocatePinned<AddressRange>(driver_, 2 * count);
    sums_ = allocatePinned<uint64_t>(driver_, 2 * count);
    sumsOnGpu_ = allocateDevice(driver_, sums_.get().size_bytes());
  }
  const std::span<uint64_t> sums = sums_.get().first(count);
  std::ranges::transform(pieces_, ranges_.get().begin(), [](const auto& entry) { return entry.second.range; });
  kernels_.launchChecksum(stream_.get(), ranges_.get().first(count), sumsOnGpu_.get(), sums);
  wait();
  auto sum = sums.begin();
  for (auto& [id, piece] : pieces_) piece.sum = *sum++;
}

Bytes MemoryMirror::download(const AddressRange& range) {
  const MutableBytes bytes = bounce_.get().first(range.size);
  driver_.memcpyAsync(number(addressOf(bytes.data())), number(range.start), range.size, stream_.get());
  wait();
  return {bytes.begin(), bytes.end()};
}

void MemoryMirror::upload(DeviceAddress to, ByteView bytes) {
  std::ranges::copy(bytes, bounce_.get().begin());
  driver_.memcpyAsync(number(to), number(addressOf(bounce_.get().data())), bytes.size(), stream_.get());
  wait();
}

void MemoryMirror::wait() {
  loaded_.progress.setUp();
  driver_.streamSynchronize(stream_.get());
  loaded_.progress.pause();
}

}  // namespace gpurr::inline replayer
