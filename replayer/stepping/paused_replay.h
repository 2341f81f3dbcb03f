// A replay that stands before one of its launches, for those who want to know what that launch reads and writes.
#pragma once

#include <set>

#include "replayer/stepping/stepped_job.h"

namespace gpurr::inline replayer {

using PieceBytes = std::map<PieceId, Bytes>;
using PieceChecksums = std::map<PieceId, uint64_t>;

// A byte of an allocation.
struct Place {
  AllocationId allocation{};
  uint64_t offset = 0;

  PieceId piece() const { return {allocation, static_cast<uint32_t>(offset / kPieceBytes)}; }
  auto operator<=>(const Place&) const = default;
};

inline Place startOf(PieceId piece) { return {piece.allocation, piece.index * kPieceBytes}; }

struct Attempt {
  uint32_t member = 0;
  uint32_t setting = 0;
  std::set<PieceId> zeroed;
};

class PausedReplay : Immovable {
 public:
  // Starts at the window's start. The work before a launch runs under the first of the settings.
  PausedReplay(SteppedJob& job, std::span<const Setting> settings);

  const Trace& trace() const { return trace_; }
  // The launch that it stands before.
  OperationId position() const { return position_; }
  const Launch& launch() const { return *trace_[position_].as<Launch>(); }

  // Only forwards.
  void advanceTo(OperationId operation);
  // Runs the rest, and says how many allocations of the whole replay were unlike the recording's.
  uint64_t finish();

  // These try the launch, and give the pieces that it changed.
  PieceBytes outputs(const Attempt& attempt = {});
  PieceChecksums outputChecksums(const Attempt& attempt = {});

  // Memory before the launch. The view lasts until the next advance, write or forget().
  ByteView before(PieceId piece);
  // The same, but with the outputs of an attempt in their places.
  ByteView after(PieceId piece, const PieceBytes& outputs);
  // Stops at the allocation's end.
  Bytes read(Place from, uint64_t size, const PieceBytes& outputs = {});
  void write(Place to, ByteView bytes);
  // Frees the host's copies of what was read.
  void forget() { cache_.clear(); }

  // Nothing unless the address lies in an allocation that is alive.
  std::optional<Place> locate(DeviceAddress address) const;
  // The aligned words that are such addresses, by their offsets.
  std::map<size_t, Place> pointersIn(ByteView bytes) const;
  // By address.
  const std::map<DeviceAddress, AllocationId>& alive() const { return alive_; }
  uint64_t sizeOf(AllocationId allocation) const { return trace_[allocation].range.size; }

 private:
  StepReply attempt(const Attempt& attempt, bool withBytes);

  SteppedJob& job_;
  const Trace& trace_;
  OperationId position_{};
  uint64_t unlikeRecording_ = 0;
  std::map<DeviceAddress, AllocationId> alive_;
  PieceBytes cache_;
};

}  // namespace gpurr::inline replayer
