// How the arguments of two launches differ, in words.
#pragma once

#include "replayer/stepping/paused_replay.h"

namespace gpurr::inline analysis {

// Each is empty if nothing of its kind differs.
struct ArgumentChanges {
  std::string certain;    // the shape, and numbers
  std::string inStructs;  // which may be only padding
};

// Of two launches whose parameters are laid out alike. Pointers are not compared.
ArgumentChanges changesBetween(const PausedReplay& before, const PausedReplay& after);

}  // namespace gpurr::inline analysis
