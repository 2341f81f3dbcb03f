// What every call of the library needs from its caller.
#pragma once

#include <functional>

#include "support/notes.h"

namespace gpurr::api {

struct Context {
  // Gets what a call has to say besides its result, as it happens, on the calling thread. May be empty.
  std::function<void(const Diagnostic&)> onNote;
  // Gets how many runs of a replay or a sweep are done, and how many are planned so far. May be empty.
  std::function<void(size_t done, size_t planned)> onProgress;

  void note(const Diagnostic& diagnostic) const {
    if (onNote) onNote(diagnostic);
  }
};

}  // namespace gpurr::api
