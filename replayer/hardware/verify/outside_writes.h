// Results in memory that the host or another process writes to as well. A replay repeats only the GPU's stores, so
// where it left a byte alone, whatever the recording holds there may be someone else's.
#pragma once

#include <set>

#include "traces/model/trace.h"

namespace gpurr::inline replayer {

class OutsideWrites {
 public:
  explicit OutsideWrites(const Trace& trace);

  struct Place {
    AllocationId allocation{};
    AddressRange range;
    // Whether launches are the likely authors of all that changed since the memory was last seen.
    bool followsLaunch = false;
  };
  // Null for a result in other memory.
  const Place* placeOf(OperationId result) const;
  // Whether the arguments of some launch point into it.
  bool isNamed(AllocationId allocation) const { return named_.contains(allocation); }

  // Gives the bytes that the replay did not change their recorded values.
  void fillIn(OperationId result, size_t piece, ByteView recorded, MutableBytes replayed) const;

 private:
  struct Sighting {
    OperationId operation{};
    AddressRange range;
    bool isUpload = false;
  };

  std::span<const Sighting> sightingsBefore(OperationId result) const;
  // What a piece of the result held at the last of these.
  Bytes asSeenIn(std::span<const Sighting> sightings, OperationId result, size_t piece) const;
  void note(OperationId id, const Operation& operation);
  std::optional<AllocationId> liveAt(DeviceAddress address) const;

  const Trace& trace_;
  std::map<DeviceAddress, AllocationId> live_;
  std::set<AllocationId> named_;
  std::set<AllocationId> seenAfterEveryLaunch_;
  std::map<AllocationId, std::vector<Sighting>> sightings_;
  std::map<OperationId, Place> places_;
};

}  // namespace gpurr::inline replayer
