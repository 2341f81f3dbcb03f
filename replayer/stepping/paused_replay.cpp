#include "replayer/stepping/paused_replay.h"

namespace gpurr::inline replayer {

using Kind = StepRequest::Kind;

PausedReplay::PausedReplay(SteppedJob& job, std::span<const Setting> settings)
    : job_(job), trace_(*job.job().members.front().trace) {
  job.prepare(settings);
  for (uint32_t id = 0; id < trace_.allocations.size(); ++id) {
    if (trace_.allocations[id].atWindowStart) alive_[trace_.allocations[id].range.start] = AllocationId{id};
  }
}

void PausedReplay::advanceTo(OperationId operation) {
  unlikeRecording_ = job_.step({Kind::advance, operation}).unlikeRecording;
  cache_.clear();
  for (uint64_t id = number(position_); id < number(operation); ++id) {
    if (const auto* allocate = trace_.operations[id].as<Allocate>())
      alive_[trace_[allocate->allocation].range.start] = allocate->allocation;
    if (const auto* free = trace_.operations[id].as<Free>()) alive_.erase(trace_[free->allocation].range.start);
  }
  position_ = operation;
}

uint64_t PausedReplay::finish() {
  advanceTo(OperationId{trace_.operations.size()});
  return unlikeRecording_;
}

StepReply PausedReplay::attempt(const Attempt& attempt, bool withBytes) {
  StepRequest request{Kind::attempt, position_, attempt.member, attempt.setting, withBytes};
  for (const PieceId piece : attempt.zeroed) request.pieces.push_back({piece});
  return job_.step(request);
}

PieceBytes PausedReplay::outputs(const Attempt& attempt) {
  PieceBytes outputs;
  for (MemoryPiece& piece : this->attempt(attempt, true).pieces) outputs[piece.id] = std::move(piece.bytes);
  return outputs;
}

PieceChecksums PausedReplay::outputChecksums(const Attempt& attempt) {
  PieceChecksums checksums;
  for (const MemoryPiece& piece : this->attempt(attempt, false).pieces) checksums[piece.id] = piece.checksum;
  return checksums;
}

ByteView PausedReplay::before(PieceId piece) {
  if (!cache_.contains(piece))
    cache_[piece] = std::move(job_.step({.kind = Kind::read, .pieces = {{piece}}}).pieces.at(0).bytes);
  return cache_[piece];
}

ByteView PausedReplay::after(PieceId piece, const PieceBytes& outputs) {
  const auto found = outputs.find(piece);
  return found != outputs.end() ? ByteView(found->second) : before(piece);
}

Bytes PausedReplay::read(Place from, uint64_t size, const PieceBytes& outputs) {
  Bytes bytes;
  for (const uint64_t end = std::min(from.offset + size, sizeOf(from.allocation)); from.offset < end;) {
    const ByteView rest = after(from.piece(), outputs).subspan(from.offset % kPieceBytes);
    const ByteView part = rest.first(std::min(rest.size(), end - from.offset));
    bytes.insert(bytes.end(), part.begin(), part.end());
    from.offset += part.size();
  }
  return bytes;
}

void PausedReplay::write(Place to, ByteView bytes) {
  while (!bytes.empty()) {
    const size_t within = to.offset % kPieceBytes;
    const size_t count = std::min(bytes.size(), before(to.piece()).size() - within);
    Bytes& piece = cache_[to.piece()];
    if (!std::ranges::equal(bytes.first(count), std::span(piece).subspan(within, count))) {
      std::ranges::copy(bytes.first(count), &piece[within]);
      job_.step({.kind = Kind::write, .pieces = {{to.piece(), 0, piece}}});
    }
    bytes = bytes.subspan(count);
    to.offset += count;
  }
}

std::optional<Place> PausedReplay::locate(DeviceAddress address) const {
  const auto next = alive_.upper_bound(address);
  if (next == alive_.begin()) return std::nullopt;
  const auto& [start, allocation] = *std::prev(next);
  return address - start < sizeOf(allocation) ? std::optional(Place{allocation, address - start}) : std::nullopt;
}

std::map<size_t, Place> PausedReplay::pointersIn(ByteView bytes) const {
  std::map<size_t, Place> pointers;
  if (alive_.empty()) return pointers;
  // One comparison dismisses nearly every word of a tensor.
  const DeviceAddress lowest = alive_.begin()->first;
  const uint64_t span = trace_[alive_.rbegin()->second].range.end() - lowest;
  for (size_t at = 0; at + sizeof(DeviceAddress) <= bytes.size(); at += sizeof(DeviceAddress)) {
    const auto word = loadUnaligned<DeviceAddress>(&bytes[at]);
    if (word - lowest >= span) continue;
    if (const std::optional<Place> place = locate(word)) pointers[at] = *place;
  }
  return pointers;
}

}  // namespace gpurr::inline replayer
