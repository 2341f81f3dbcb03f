#include "replayer/extract/needed_memory.h"

namespace gpurr::inline replayer {
namespace {

// Bounds the number of tries for an allocation.
constexpr uint32_t kMostParts = 256;

class Finder {
 public:
  Finder(PausedReplay& replay, const std::optional<PieceChecksums>& outputs)
      : replay_(replay), trace_(replay.trace()), outputs_(outputs) {}

  NeededMemory find(const std::set<Place>& roots) && {
    for (const Place root : roots) keep(root.piece());
    addPointersIn(replay_.launch().arguments);
    for (const auto& [address, id] : replay_.alive()) {
      if (isGlobal(id) && trace_[id].module == trace_[replay_.launch().function].module) reach(id);
    }
    explore();
    if (outputs_) lookForHiddenUses();
    return std::move(needed_);
  }

 private:
  bool isGlobal(AllocationId id) const { return trace_[id].kind == Allocation::Kind::global; }
  uint32_t piecesOf(AllocationId id) const { return static_cast<uint32_t>(divideUp(replay_.sizeOf(id), kPieceBytes)); }

  void reach(AllocationId id) {
    if (needed_.allocations.insert(id).second) waiting_.push_back(id);
  }

  void keep(PieceId piece) {
    reach(piece.allocation);
    zeroed_.erase(piece);
    if (needed_.pieces.insert(piece).second) unread_.push_back(piece);
  }

  // What a pointer leads to is never tried with zeros: it may be a flag that the kernel waits for.
  void addPointersIn(ByteView bytes) {
    for (const auto& [offset, place] : replay_.pointersIn(bytes)) {
      needed_.pointers.insert(place);
      keep(place.piece());
    }
  }

  void explore() {
    while (!unread_.empty() || !waiting_.empty()) {
      for (const PieceId piece : std::exchange(unread_, {})) addPointersIn(replay_.before(piece));
      if (!unread_.empty() || waiting_.empty()) continue;
      const AllocationId id = waiting_.back();
      waiting_.pop_back();
      sift(id, 0, piecesOf(id));
      reachNeighbours(id);
    }
  }

  // A tensor can span mappings that follow each other.
  void reachNeighbours(AllocationId id) {
    const Allocation& allocation = trace_[id];
    if (allocation.kind != Allocation::Kind::mapped) return;
    for (const DeviceAddress address : {DeviceAddress{number(allocation.range.start) - 1}, allocation.range.end()}) {
      const std::optional<Place> place = replay_.locate(address);
      if (place && trace_[place->allocation].kind == Allocation::Kind::mapped) reach(place->allocation);
    }
  }

  bool canDoWithout(const std::vector<PieceId>& pieces) {
    Attempt attempt{.zeroed = zeroed_};
    attempt.zeroed.insert(pieces.begin(), pieces.end());
    if (replay_.outputChecksums(attempt) != outputs_) return false;
    zeroed_ = std::move(attempt.zeroed);
    return true;
  }

  std::vector<PieceId> undecidedIn(AllocationId id, uint32_t first, uint32_t end) const {
    std::vector<PieceId> pieces;
    for (uint32_t index = first; index < end; ++index) {
      if (!needed_.pieces.contains({id, index})) pieces.push_back({id, index});
    }
    return pieces;
  }

  void sift(AllocationId id, uint32_t first, uint32_t end) {
    const std::vector<PieceId> pieces = undecidedIn(id, first, end);
    const bool mayTry = outputs_ && !isGlobal(id);
    if (pieces.empty() || (mayTry && canDoWithout(pieces))) return;
    if (!mayTry || end - first <= divideUp(piecesOf(id), kMostParts)) {
      for (const PieceId piece : pieces) keep(piece);
      return;
    }
    sift(id, first, first + (end - first) / 2);
    sift(id, first + (end - first) / 2, end);
  }

  // A kernel may get to an allocation without a pointer into it, by a stride from another.
  void lookForHiddenUses() {
    std::vector<AllocationId> others;
    std::vector<PieceId> pieces;
    for (const auto& [address, id] : replay_.alive()) {
      if (needed_.allocations.contains(id) || isGlobal(id)) continue;
      others.push_back(id);
      std::ranges::copy(undecidedIn(id, 0, piecesOf(id)), std::back_inserter(pieces));
    }
    if (canDoWithout(pieces)) return;
    for (const AllocationId id : others) {
      if (!needed_.allocations.contains(id) && !canDoWithout(undecidedIn(id, 0, piecesOf(id)))) reach(id);
      explore();
    }
  }

  PausedReplay& replay_;
  const Trace& trace_;
  const std::optional<PieceChecksums>& outputs_;
  NeededMemory needed_;
  std::set<PieceId> zeroed_;
  std::vector<AllocationId> waiting_;
  std::vector<PieceId> unread_;
};

}  // namespace

NeededMemory findNeededMemory(PausedReplay& replay, const std::set<Place>& roots,
                              const std::optional<PieceChecksums>& outputs) {
  return Finder(replay, outputs).find(roots);
}

}  // namespace gpurr::inline replayer
