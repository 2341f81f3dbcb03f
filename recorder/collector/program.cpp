#include "recorder/collector/program.h"

#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/error.h"
#include "support/process.h"

namespace gpurr {
namespace {

sigset_t handledSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) sigaddset(&signals, signal);
  return signals;
}

// Blocked, the last two make a write fail instead of ending the process.
sigset_t blockedSignals() {
  sigset_t signals = handledSignals();
  sigaddset(&signals, SIGXFSZ);
  sigaddset(&signals, SIGPIPE);
  return signals;
}

}  // namespace

Program::Program(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
  const sigset_t handled = handledSignals();
  const sigset_t blocked = blockedSignals();
  signals_ = File(signalfd(-1, &handled, SFD_CLOEXEC), "a signal descriptor");
  pthread_sigmask(SIG_BLOCK, &blocked, &originalMask_);
  std::signal(SIGCHLD, SIG_DFL);  // if it was ignored, the exit status would be thrown away

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &originalMask_);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int failure = posix_spawnp(&pid_, command.front().c_str(), nullptr, &attributes, asArgv(command).data(),
                                   asArgv(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (failure != 0) {
    errno = failure;
    throw systemError("cannot run " + command.front(), ErrorKind::badInput);
  }
}

// A signal that is still pending would end gpurr before it has cleaned up.
Program::~Program() {
  const sigset_t blocked = blockedSignals();
  for (const timespec atOnce{}; sigtimedwait(&blocked, nullptr, &atOnce) > 0;) continue;
  pthread_sigmask(SIG_SETMASK, &originalMask_, nullptr);
}

void Program::handleSignal() {
  signalfd_siginfo info{};
  if (read(signals_.descriptor(), &info, sizeof info) != sizeof info) return;
  if (info.ssi_signo == SIGCHLD) {
    // As a container's first process, gpurr inherits every orphan.
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == pid_) exitStatus_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
  } else if (exitStatus_) {
    interrupted_ = true;
  } else if (info.ssi_code != SI_KERNEL || (info.ssi_signo == SIGHUP && getsid(0) == getpid())) {
    // A terminal signals the program itself, except that it tells only the session's leader of a hang-up.
    kill(pid_, static_cast<int>(info.ssi_signo));
  }
}

}  // namespace gpurr
