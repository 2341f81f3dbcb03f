// A thread of the recorder's own in the recorded program.
#pragma once

#include <csignal>
#include <thread>

#include "driver/resources.h"
#include "recorder/preload/qmd/qmd_trap.h"

namespace gpurr::inline recorder {

// It takes none of the program's signals, since it inherits a mask that blocks them all. `body` must not throw.
inline void startOwnThread(std::function<void()> body) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const Owned<sigset_t*> restore(&before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
  std::thread([body = std::move(body)] {
    const QmdTrap ourOwn;
    body();
  }).detach();
}

}  // namespace gpurr::inline recorder
