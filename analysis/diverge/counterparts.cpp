#include "analysis/diverge/counterparts.h"

#include "replayer/float_encoding.h"

namespace gpurr::inline analysis {
namespace {

constexpr uint64_t kWord = sizeof(uint64_t);
constexpr uint64_t kBytesSearchedForPointers = 64 * kKiB;
constexpr uint64_t kMostBytesOfAnInput = 512 * kMiB;

// 0xff for each byte that is not zero.
uint64_t maskOfBytesIn(uint64_t word) {
  uint64_t mask = 0;
  for (uint64_t byte = 0xff; byte != 0; byte <<= 8) mask |= (word & byte) != 0 ? byte : 0;
  return mask;
}

// To the next pointer or the allocation's end.
uint64_t roomAfter(Place place, const std::set<std::pair<Place, Place>>& links, const PausedReplay& replay) {
  const auto next = links.lower_bound({{place.allocation, place.offset + 1}, {}});
  const bool hasNext = next != links.end() && next->first.allocation == place.allocation;
  return (hasNext ? next->first.offset : replay.sizeOf(place.allocation)) - place.offset;
}

}  // namespace

// Looks for one side's outputs on the other.
class Counterparts::Comparer {
 public:
  Comparer(const Direction& direction, const PieceBytes& theirs, std::span<const Tolerance> tolerances)
      : from_(direction.from), to_(direction.to), links_(direction.links), theirs_(theirs), tolerances_(tolerances) {}

  Agreement compare(const PieceBytes& ours) const {
    Agreement worst = Agreement::same;
    for (const auto& [piece, bytes] : ours) {
      const ByteView before = from_.before(piece);
      for (size_t at = 0, size = 0; at < bytes.size(); at += size) {
        const Place start{piece.allocation, startOf(piece).offset + at};
        size = std::min(roomAfter(start, links_, from_), bytes.size() - at);
        worst = std::max(worst, compare(start, before.subspan(at, size), ByteView(bytes).subspan(at, size)));
        if (worst == Agreement::different) return worst;
      }
    }
    return worst;
  }

 private:
  // Of a stretch that no pointer divides. The nearest pointer below it may be a stale one in a struct's padding, so
  // every pointer into the allocation gets a try.
  Agreement compare(Place start, ByteView before, ByteView after) const {
    if (textOf(before) == textOf(after)) return Agreement::same;
    const auto unchanged = roundDown<size_t>(std::ranges::mismatch(before, after).in1 - before.begin(), kWord);
    start.offset += unchanged;
    const std::vector<Place> places = counterpartsOf(start);
    const auto holds = [&](Place place) { return isAt(place, before.subspan(unchanged), after.subspan(unchanged)); };
    if (places.empty()) return Agreement::unknown;
    return std::ranges::any_of(places, holds) ? Agreement::same : Agreement::different;
  }

  std::vector<Place> counterpartsOf(Place place) const {
    std::vector<std::pair<Place, Place>> links;
    std::ranges::copy_if(links_, std::back_inserter(links),
                         [&](const auto& link) { return link.first.allocation == place.allocation; });
    // The distance to a pointer above wraps around, and so sorts last.
    std::ranges::stable_sort(links, {}, [&](const auto& link) { return place.offset - link.first.offset; });
    std::vector<Place> places;
    for (const auto& [ours, theirs] : links) {
      const Place there{theirs.allocation, theirs.offset + (place.offset - ours.offset)};
      if (std::ranges::count(places, there) == 0) places.push_back(there);
    }
    // Without a pointer, the best guess is that both programs allocated alike.
    const auto isAlike = [&](const auto& alive) {
      return alive.second == place.allocation && to_.sizeOf(alive.second) == from_.sizeOf(place.allocation);
    };
    if (places.empty() && std::ranges::any_of(to_.alive(), isAlike)) places.push_back(place);
    return places;
  }

  bool isAt(Place place, ByteView before, ByteView after) const {
    if (place.offset >= to_.sizeOf(place.allocation)) return false;
    const Bytes there = to_.read(place, after.size(), theirs_);
    if (textOf(after) == textOf(there)) return true;
    for (size_t at = 0; at < after.size(); at += kWord) {
      const uint64_t ours = wordAt(after, at);
      const uint64_t changed = ours ^ wordAt(before, at);
      if (changed == 0) continue;
      if (at >= there.size()) return false;
      const uint64_t theirs = wordAt(there, at);
      if (ours == theirs || ((ours ^ theirs) & maskOfBytesIn(changed)) == 0) continue;
      const bool arePointers = from_.locate(DeviceAddress{ours}) && to_.locate(DeviceAddress{theirs});
      if (!arePointers && !areClose(bytesOf(ours), bytesOf(theirs), tolerances_)) return false;
    }
    return true;
  }

  PausedReplay& from_;
  PausedReplay& to_;
  const Links& links_;
  const PieceBytes& theirs_;
  std::span<const Tolerance> tolerances_;
};

Counterparts::Counterparts(PausedReplay& first, PausedReplay& second)
    : forward_{first, second}, backward_{second, first} {
  linkGlobals();
  const Launch& one = first.launch();
  const Launch& other = second.launch();
  linkPointers(one.arguments, other.arguments);
  if (first.trace()[one.function].name == second.trace()[other.function].name &&
      first.trace()[one.function].parameters == second.trace()[other.function].parameters)
    return;
  // Another kernel may take its pointers in any order.
  for (const auto& [offset, ofFirst] : first.pointersIn(one.arguments)) {
    for (const auto& [otherOffset, ofSecond] : second.pointersIn(other.arguments)) link(ofFirst, ofSecond);
  }
}

void Counterparts::link(Place ofFirst, Place ofSecond) {
  forward_.links.emplace(ofFirst, ofSecond);
  backward_.links.emplace(ofSecond, ofFirst);
}

void Counterparts::linkPointers(ByteView ofFirst, ByteView ofSecond) {
  const std::map<size_t, Place> others = forward_.to.pointersIn(ofSecond);
  for (const auto& [offset, place] : forward_.from.pointersIn(ofFirst)) {
    if (const auto other = others.find(offset); other != others.end()) link(place, other->second);
  }
}

void Counterparts::linkGlobals() {
  const auto globalsOf = [](const PausedReplay& replay) {
    std::map<std::string_view, AllocationId> globals;
    for (const auto& [address, id] : replay.alive()) {
      const Allocation& allocation = replay.trace()[id];
      if (allocation.kind == Allocation::Kind::global &&
          allocation.module == replay.trace()[replay.launch().function].module)
        globals[allocation.symbol] = id;
    }
    return globals;
  };
  const auto others = globalsOf(forward_.to);
  for (const auto& [symbol, id] : globalsOf(forward_.from)) {
    if (const auto other = others.find(symbol); other != others.end()) link({id}, {other->second});
  }
}

void Counterparts::followPointers() {
  for (const auto& [ofFirst, ofSecond] : Links(forward_.links)) {
    linkPointers(forward_.from.read(ofFirst, kBytesSearchedForPointers),
                 forward_.to.read(ofSecond, kBytesSearchedForPointers));
  }
}

Counterparts::Agreement Counterparts::compare(const PieceBytes& ofFirst, const PieceBytes& ofSecond,
                                              std::span<const Tolerance> tolerances) {
  const Agreement forward = Comparer(forward_, ofSecond, tolerances).compare(ofFirst);
  if (forward == Agreement::different) return forward;
  return std::max(forward, Comparer(backward_, ofFirst, tolerances).compare(ofSecond));
}

void Counterparts::giveSecondTheInputsOfFirst() {
  PausedReplay& first = forward_.from;
  PausedReplay& second = forward_.to;
  for (const auto& [from, to] : forward_.links) {
    const uint64_t size =
        std::min({roomAfter(from, forward_.links, first), roomAfter(to, backward_.links, second), kMostBytesOfAnInput});
    Bytes bytes = first.read(from, size);
    const Bytes own = second.read(to, size);
    for (const auto& [offset, target] : second.pointersIn(own)) {
      if (first.locate(loadUnaligned<DeviceAddress>(&bytes[offset]))) std::memcpy(&bytes[offset], &own[offset], kWord);
    }
    second.write(to, bytes);
  }
}

}  // namespace gpurr::inline analysis
