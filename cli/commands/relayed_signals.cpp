#include "cli/commands/relayed_signals.h"

#include <sys/signalfd.h>

namespace gpurr::cli {

RelayedSignals::RelayedSignals() {
  sigemptyset(&blocked_);
  for (const int signal : kRelayedSignals) sigaddset(&blocked_, signal);
  descriptor_ = File(signalfd(-1, &blocked_, SFD_CLOEXEC), "a signal descriptor");
  // While these two are blocked, a message that cannot be written does not end the recording.
  sigaddset(&blocked_, SIGPIPE);
  sigaddset(&blocked_, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &blocked_, &originalMask_);
}

// A signal that is still pending would replace the program's exit status.
RelayedSignals::~RelayedSignals() {
  for (const timespec atOnce{}; sigtimedwait(&blocked_, nullptr, &atOnce) > 0;) continue;
  pthread_sigmask(SIG_SETMASK, &originalMask_, nullptr);
}

}  // namespace gpurr::cli
