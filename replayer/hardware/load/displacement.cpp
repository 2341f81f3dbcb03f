#include "replayer/hardware/load/displacement.h"

#include "replayer/hardware/load/address_ranges.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"

namespace gpurr::inline replayer {
namespace {

std::vector<std::string> collisionsOf(const Trace& some, const Trace& others) {
  const std::vector<AddressRange> these = addressesOf(some, 1);
  const std::vector<AddressRange> those = addressesOf(others, 1);
  std::vector<std::string> collisions;
  for (auto one = these.begin(), other = those.begin(); one != these.end() && other != those.end();) {
    const DeviceAddress start = std::max(one->start, other->start);
    const DeviceAddress end = std::min(one->end(), other->end());
    if (start < end) collisions.push_back(format("{:#x}-{:#x}", number(start), number(end)));
    ++(one->end() < other->end() ? one : other);
  }
  return collisions;
}

// Texture handles are hidden in arguments, and each can be had only once.
bool canMove(const Member& member) { return member.isMovable && member.trace->textures.empty(); }

Error collision(const Job& job, size_t earlier, size_t later, const std::vector<std::string>& places) {
  constexpr size_t kMostNamed = 4;
  const Member& member = job.members[later];
  return badInput("{} and {} were recorded at the same addresses{}: {}", job.members[earlier].trace->name,
                  member.trace->name, member.isMovable ? ", and textures cannot be moved" : "",
                  joinedAtMost(kMostNamed, places))
      .advising(phrase("record the program again with {}, and give that trace in place of {}",
                       Phrase(Option::addressOffset, format("{}GiB", 512 * later)), member.trace->name));
}

}  // namespace

// Linux maps memory from the top of the address space down, within a TiB or so, and leaves the middle empty.
AddressRange Displacement::of(AddressRange recorded) const {
  constexpr uint64_t kMiddle = uint64_t{1} << 46;
  const uint64_t distance = steps * (3072 * kGiB);
  const uint64_t start = number(recorded.start);
  return {DeviceAddress{start < kMiddle ? start + distance : start - distance}, recorded.size};
}

std::vector<AddressRange> addressesOf(const Trace& trace, uint64_t alignment) {
  std::vector<AddressRange> ranges;
  for (const Allocation& allocation : trace.allocations) {
    if (allocation.kind != Allocation::Kind::global) ranges.push_back(allocation.range);
  }
  return covering(std::move(ranges), alignment);
}

std::vector<Displacement> displacementsFor(const Job& job) {
  constexpr uint32_t kMostMoved = 8;
  std::vector<Displacement> displacements(job.members.size());
  uint32_t moved = 0;
  for (size_t later = 1; later < job.members.size() && job.protocol == Protocol::sideBySide; ++later) {
    for (size_t earlier = 0; earlier < later && displacements[later].steps == 0; ++earlier) {
      if (displacements[earlier].steps > 0) continue;
      const std::vector<std::string> places = collisionsOf(*job.members[earlier].trace, *job.members[later].trace);
      if (places.empty()) continue;
      const size_t moving = canMove(job.members[later]) ? later : earlier;
      if (!canMove(job.members[moving])) throw collision(job, earlier, later, places);
      if (moved == kMostMoved) throw badInput("at most {} ranges of one trace run side by side on a GPU", moved + 1);
      displacements[moving] = {++moved};
    }
  }
  return displacements;
}

}  // namespace gpurr::inline replayer
