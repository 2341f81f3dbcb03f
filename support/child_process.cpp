#include "support/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "support/error.h"
#include "support/file.h"
#include "support/process.h"

namespace gpurr {

ChildProcess::ChildProcess(const std::string& path, const std::vector<std::string>& arguments, const Options& options) {
  const std::vector<char*> argv = asArgv(arguments);
  // Copies above every number in the child, so that placing one descriptor cannot overwrite the next.
  int firstUnused = 0;
  for (const auto& [from, to] : options.descriptors) firstUnused = std::max(firstUnused, to + 1);
  std::vector<File> copies;
  for (const auto& [from, to] : options.descriptors)
    copies.emplace_back(fcntl(from, F_DUPFD_CLOEXEC, firstUnused), "a descriptor for " + path);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (size_t index = 0; index < copies.size(); ++index)
    posix_spawn_file_actions_adddup2(&actions, copies[index].descriptor(), options.descriptors[index].second);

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

  const int failure = posix_spawn(&pid_, path.c_str(), &actions, &attributes, argv.data(),
                                  options.environment ? asArgv(*options.environment).data() : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure == 0) return;
  errno = failure;
  const Error error = systemError("cannot start " + path);
  throw failure == ENOENT ? error.advising("set GPURR_HOME to the folder that holds gpurr's bin/ and lib/") : error;
}

// A stuck driver can keep even a killed process from ending.
ChildProcess::~ChildProcess() {
  kill();
  waitAtMost(std::chrono::seconds(10));
}

std::optional<ChildProcess::Ending> ChildProcess::waitAtMost(Nanoseconds time) {
  const auto began = std::chrono::steady_clock::now();
  while (!ending() && std::chrono::steady_clock::now() - began < time)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return ending_;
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
