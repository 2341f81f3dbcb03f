#include "support/child_process.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/error.h"
#include "support/process.h"

namespace gpurr {

ChildProcess::ChildProcess(const std::string& path, const std::vector<std::string>& arguments, const Options& options) {
  const std::vector<char*> argv = asArgv(arguments);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [from, to] : options.descriptors) posix_spawn_file_actions_adddup2(&actions, from, to);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (!options.inheritsSignals) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }

  const int failure = posix_spawn(&pid_, path.c_str(), &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure == 0) return;
  errno = failure;
  const Error error = systemError("cannot start " + path);
  throw failure == ENOENT ? error.advising("set GPURR_HOME to the folder that holds gpurr's bin/ and lib/") : error;
}

ChildProcess::~ChildProcess() {
  kill();
  wait();
}

std::optional<ChildProcess::Ending> ChildProcess::ending() {
  reap(WNOHANG);
  return ending_;
}

ChildProcess::Ending ChildProcess::wait() {
  reap(0);
  return ending_.value_or(Ending());
}

void ChildProcess::kill() {
  if (!ending()) ::kill(pid_, SIGKILL);
}

void ChildProcess::reap(int flags) {
  if (ending_) return;
  int status = 0;
  const auto ended = TEMP_FAILURE_RETRY(waitpid(pid_, &status, flags));
  if (ended == 0) return;
  Ending& ending = ending_.emplace();
  if (ended > 0 && WIFEXITED(status)) ending.exitStatus = WEXITSTATUS(status);
  if (ended > 0 && WIFSIGNALED(status)) ending.signal = WTERMSIG(status);
}

}  // namespace gpurr
