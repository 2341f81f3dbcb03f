#include "recorder/collector/program.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/process.h"

namespace gpurr::inline recorder {
namespace {

File takeOverSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (const int signal : kRelayedSignals) sigaddset(&signals, signal);
  File descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "a signal descriptor");
  // While these two are blocked, a write fails instead of ending the process.
  sigaddset(&signals, SIGXFSZ);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // if it was ignored, the exit status would be thrown away
  return descriptor;
}

}  // namespace

Program::Program(const Order& order, const std::vector<std::string>& environment)
    : signals_(takeOverSignals()), sorter_(order.callerRelaysSignals) {
  // Orphans then stay descendants of the collector, and do not pile up under a caller that is a container's first
  // process.
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  const std::vector<std::string>& command = order.request.command;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &order.programMask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int failure = posix_spawnp(&pid_, command.front().c_str(), nullptr, &attributes, asArgv(command).data(),
                                   asArgv(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (failure != 0) {
    errno = failure;
    throw systemError("cannot run " + command.front(), ErrorKind::badInput);
  }
}

void Program::addRelayedSignal(int signal) {
  sorter_.add(signal, SignalSorter::Route::relayed, SignalSorter::Clock::now());
}

void Program::handleSignals() {
  // The signal that ended the program must not count as one that came after its end.
  const bool hadEnded = exitStatus_.has_value();
  for (signalfd_siginfo info{}; read(signals_.descriptor(), &info, sizeof info) == sizeof info;) {
    if (info.ssi_signo == SIGCHLD) {
      reapChildren();
    } else if (hadEnded) {
      interrupted_ = true;
    } else {
      sorter_.add(static_cast<int>(info.ssi_signo), SignalSorter::Route::direct, SignalSorter::Clock::now());
    }
  }
  while (const auto sorted = sorter_.take(SignalSorter::Clock::now())) {
    if (exitStatus_) {
      interrupted_ = interrupted_ || !sorted->wentToGroup;
    } else if (!sorted->wentToGroup || getpgid(pid_) != getpgrp()) {
      kill(pid_, sorted->signal);
    }
  }
}

void Program::reapChildren() {
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended == pid_) exitStatus_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
}

}  // namespace gpurr::inline recorder
