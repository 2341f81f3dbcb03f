#include "replayer/hardware/supervisor.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "replayer/hardware/hardware.h"
#include "support/mapping.h"
#include "support/units.h"

namespace gpurr {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// Beside it, a file holds the packed run, or the message and the advice with a zero between them.
struct Shared {
  enum class Outcome : uint8_t { none, run, error, addressTaken };

  Progress progress;
  Outcome outcome = Outcome::none;
  ErrorKind errorKind = ErrorKind::bug;
};

void report(const std::function<Run(Progress&)>& replay, Shared& shared, const File& result) {
  try {
    const Words run = packRun(replay(shared.progress));
    result.write(std::as_bytes(std::span(run)));
    shared.outcome = Shared::Outcome::run;
  } catch (const std::exception& exception) {
    const auto* error = dynamic_cast<const Error*>(&exception);
    result.write(bytesOfText(exception.what() + std::string(1, '\0') + (error != nullptr ? error->advice() : "")));
    if (error != nullptr) shared.errorKind = error->kind();
    shared.outcome =
        dynamic_cast<const AddressTaken*>(error) != nullptr ? Shared::Outcome::addressTaken : Shared::Outcome::error;
  }
}

[[noreturn]] void beChild(const std::function<Run(Progress&)>& replay, Shared& shared, const File& result) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  report(replay, shared, result);
  _exit(0);  // the parent's buffers and files are not ours to flush or remove
}

// Nothing if the child has made no progress for too long.
std::optional<int> waitWhileProgressing(pid_t child, const Progress& progress, Nanoseconds patience) {
  uint64_t beats = 0;
  for (auto lastBeat = Clock::now(); Clock::now() - lastBeat < patience; std::this_thread::sleep_for(2ms)) {
    int status = 0;
    if (waitpid(child, &status, WNOHANG) != 0) return status;
    if (std::exchange(beats, progress.beats()) != beats || progress.isPaused()) lastBeat = Clock::now();
  }
  return std::nullopt;
}

std::string whereabouts(const Trace& trace, const Progress& progress) {
  const std::optional<OperationId> awaited = progress.awaited();
  return awaited ? "on " + describeWork(trace, *awaited) : "while setting up";
}

}  // namespace

Run supervise(const Trace& trace, Nanoseconds patience, const std::function<Run(Progress&)>& replay) {
  const Mapping memory = Mapping::sharedWithChildren(sizeof(Shared));
  Shared& shared = *new (memory.data()) Shared;
  const File result = File::inMemory("gpurr-run");
  const pid_t child = fork();
  if (child < 0) throw systemError("cannot start the replay process");
  if (child == 0) beChild(replay, shared, result);

  const std::optional<int> status = waitWhileProgressing(child, shared.progress, patience);
  if (!status) {
    kill(child, SIGKILL);
    waitWhileProgressing(child, shared.progress, 10s);  // a wedged driver can keep it from dying
  }
  const Bytes bytes = result.readAll();
  if (shared.outcome == Shared::Outcome::run) {
    Words words(bytes.size() / sizeof(uint64_t));
    std::memcpy(words.data(), bytes.data(), bytes.size());
    return unpackRun(words);
  }
  if (shared.outcome != Shared::Outcome::none) {
    const std::string_view text = textOf(bytes);
    const std::string message(text.substr(0, text.find('\0')));
    if (shared.outcome == Shared::Outcome::addressTaken) throw AddressTaken(message);
    throw Error(shared.errorKind, message, std::string(text.substr(message.size() + 1)));
  }
  if (!status) {
    throw finding("the replay was stuck {} for {}, and was stopped", whereabouts(trace, shared.progress),
                  formatDuration(patience))
        .advising(
            "a longer --watchdog if it is only slow; if it waits for its own blocks, a partition that holds them all");
  }
  throw finding("the replay process died {} ({})", whereabouts(trace, shared.progress),
                WIFSIGNALED(*status) ? strsignal(WTERMSIG(*status)) : "it exited");
}

}  // namespace gpurr
