// Two processes have their tensors at different addresses, and a trace does not know where a tensor ends. But a pointer
// in a launch's arguments means what the same pointer of its counterpart does, and so do the bytes that follow it.
#pragma once

#include "replayer/stepping/paused_replay.h"

namespace gpurr::inline analysis {

class Counterparts {
 public:
  // Each stands before a launch.
  Counterparts(PausedReplay& first, PausedReplay& second);

  // Adds the pointers that lie at the start of what the known ones point to, as a batch's do.
  void followPointers();

  enum class Agreement : uint8_t { same, unknown, different };
  // Whether each byte that either launch changed ends up equal in both. Unchanged bytes may be stale, and do not count.
  Agreement compare(const PieceBytes& ofFirst, const PieceBytes& ofSecond, std::span<const Tolerance> tolerances);

  // Overwrites what the second launch's pointers lead to with the first one's bytes, apart from pointers.
  void giveSecondTheInputsOfFirst();

 private:
  using Links = std::set<std::pair<Place, Place>>;

  struct Direction {
    PausedReplay& from;
    PausedReplay& to;
    Links links;
  };
  class Comparer;

  void link(Place ofFirst, Place ofSecond);
  void linkPointers(ByteView ofFirst, ByteView ofSecond);
  void linkGlobals();

  Direction forward_;
  Direction backward_;
};

}  // namespace gpurr::inline analysis
