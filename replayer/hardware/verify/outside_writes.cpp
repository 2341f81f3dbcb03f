#include "replayer/hardware/verify/outside_writes.h"

#include <algorithm>

namespace gpurr::inline replayer {
namespace {

// An older upload is hardly the last to land, and the search must not grow with the trace.
constexpr size_t kMostSightingsLookedBack = 64;

// Copies the part of `content`, which lies at `start`, that falls within `into`.
void overlay(const BlobStore& blobs, const Content& content, DeviceAddress start, const AddressRange& into,
             Bytes& bytes) {
  const DeviceAddress from = std::max(start, into.start);
  const DeviceAddress to = std::min(start + content.size, into.end());
  if (from >= to) return;
  const uint64_t offset = roundDown(from - start, kPieceBytes);
  Bytes pieces(std::min(roundUp(to - start, kPieceBytes), content.size) - offset);
  blobs.read(content, pieces, offset);
  std::memcpy(&bytes[from - into.start], &pieces[from - start - offset], to - from);
}

}  // namespace

OutsideWrites::OutsideWrites(const Trace& trace) : trace_(trace) {
  if (std::ranges::none_of(trace.allocations, &Allocation::isWrittenFromOutside)) return;
  for (uint32_t id = 0; id < trace.allocations.size(); ++id) {
    const Allocation& allocation = trace.allocations[id];
    if (allocation.atWindowStart && allocation.isWrittenFromOutside()) live_[allocation.range.start] = AllocationId{id};
  }
  trace.forEachOperation([this](OperationId id, const Operation& operation) { note(id, operation); });
}

void OutsideWrites::note(OperationId id, const Operation& operation) {
  if (const auto* made = operation.as<Allocate>(); made != nullptr && trace_[made->allocation].isWrittenFromOutside())
    live_[trace_[made->allocation].range.start] = made->allocation;
  if (const auto* freed = operation.as<Free>()) live_.erase(trace_[freed->allocation].range.start);

  if (const auto* launch = operation.as<Launch>(); launch != nullptr && !trace_.standIns.contains(id)) {
    for (size_t at = 0; at + sizeof(DeviceAddress) <= launch->arguments.size(); at += sizeof(DeviceAddress)) {
      if (const auto allocation = liveAt(loadUnaligned<DeviceAddress>(&launch->arguments[at])))
        named_.insert(*allocation);
    }
  }
  if (const auto* check = operation.as<Check>(); check != nullptr && trace_[check->allocation].isWrittenFromOutside()) {
    places_[id] = {check->allocation, trace_[check->allocation].range,
                   isNamed(check->allocation) && !seenAfterEveryLaunch_.contains(check->allocation)};
  }

  const auto* copy = operation.as<Copy>();
  if (copy == nullptr || !copy->involvesHost() || copy->to.address != copy->from.address) return;
  const AddressRange range{copy->to.address, copy->extent.bytes()};
  const std::optional<AllocationId> allocation = liveAt(range.start);
  if (!allocation) return;
  if (trace_.blobs->holds(trace_.hostBytes.at(id))) sightings_[*allocation].push_back({id, range, copy->isUpload()});
  if (copy->isUpload()) return;
  places_[id] = {*allocation, range, isNamed(*allocation)};
  if (trace_[*allocation].kind == Allocation::Kind::pinned) seenAfterEveryLaunch_.insert(*allocation);
}

std::optional<AllocationId> OutsideWrites::liveAt(DeviceAddress address) const {
  const auto after = live_.upper_bound(address);
  if (after == live_.begin() || !trace_[std::prev(after)->second].range.contains(address)) return std::nullopt;
  return std::prev(after)->second;
}

const OutsideWrites::Place* OutsideWrites::placeOf(OperationId result) const {
  const auto found = places_.find(result);
  return found != places_.end() ? &found->second : nullptr;
}

std::span<const OutsideWrites::Sighting> OutsideWrites::sightingsBefore(OperationId result) const {
  const auto all = sightings_.find(places_.at(result).allocation);
  if (all == sightings_.end()) return {};
  return {all->second.begin(), std::ranges::lower_bound(all->second, result, {}, &Sighting::operation)};
}

Bytes OutsideWrites::asSeenIn(std::span<const Sighting> sightings, OperationId result, size_t piece) const {
  const Place& place = places_.at(result);
  const uint64_t offset = piece * kPieceBytes;
  const AddressRange wanted{place.range.start + offset, std::min(kPieceBytes, place.range.size - offset)};
  const auto lastWhole = std::find_if(sightings.rbegin(), sightings.rend(),
                                      [&](const Sighting& seen) { return seen.range.contains(wanted); });

  Bytes bytes(wanted.size);
  const Allocation& allocation = trace_[place.allocation];
  if (lastWhole != sightings.rend()) {
    sightings = sightings.last(lastWhole - sightings.rbegin() + 1);
  } else if (allocation.initial) {
    overlay(*trace_.blobs, *allocation.initial, allocation.range.start, wanted, bytes);
  }
  for (const Sighting& seen : sightings)
    overlay(*trace_.blobs, trace_.hostBytes.at(seen.operation), seen.range.start, wanted, bytes);
  return bytes;
}

// What someone else stored while a kernel ran is in the recording's last sighting, and never in a replay. There, such a
// byte is still what was last uploaded, in whichever stream came last.
void OutsideWrites::fillIn(OperationId result, size_t piece, ByteView recorded, MutableBytes replayed) const {
  const auto fillInWhereAs = [&](std::span<const Sighting> sightings) {
    const Bytes earlier = asSeenIn(sightings, result, piece);
    for (size_t at = 0; at < replayed.size(); ++at) {
      if (replayed[at] == earlier[at]) replayed[at] = recorded[at];
    }
  };
  const std::span<const Sighting> sightings = sightingsBefore(result);
  fillInWhereAs(sightings);
  const bool isPinned = trace_[places_.at(result).allocation].kind == Allocation::Kind::pinned;
  if (!isPinned || std::ranges::equal(replayed, recorded)) return;

  std::set<StreamId> streams;
  for (size_t back = 0; back < std::min(sightings.size(), kMostSightingsLookedBack); ++back) {
    const std::span<const Sighting> upToThen = sightings.first(sightings.size() - back);
    const Sighting& last = upToThen.back();
    if (last.isUpload && streams.insert(trace_[last.operation].stream).second) fillInWhereAs(upToThen);
  }
}

}  // namespace gpurr::inline replayer
