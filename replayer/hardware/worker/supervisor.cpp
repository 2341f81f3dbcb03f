#include "replayer/hardware/worker/supervisor.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "replayer/hardware/hardware.h"
#include "support/mapping.h"
#include "support/text.h"
#include "support/units.h"
#include "traces/format/run_records.h"

namespace gpurr {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr size_t kMostTenants = 64;

// Beside it, a file holds the packed runs, each after its size; or the message and the advice with a zero between them.
struct Shared {
  enum class Outcome : uint8_t { none, runs, error, addressTaken, masksUnavailable };

  std::array<Progress, kMostTenants> progress;
  Outcome outcome = Outcome::none;
  ErrorKind errorKind = ErrorKind::bug;
};

void report(const Supervised& replay, Shared& shared, const File& result) {
  try {
    for (const Run& run : replay(shared.progress)) {
      const Words words = packRun(run);
      result.write(bytesOf(words.size()));
      result.write(std::as_bytes(std::span(words)));
    }
    shared.outcome = Shared::Outcome::runs;
  } catch (const std::exception& exception) {
    const auto* error = dynamic_cast<const Error*>(&exception);
    result.write(bytesOfText(exception.what() + std::string(1, '\0') + (error != nullptr ? error->advice() : "")));
    if (error != nullptr) shared.errorKind = error->kind();
    shared.outcome = Shared::Outcome::error;
    if (dynamic_cast<const AddressTaken*>(error) != nullptr) shared.outcome = Shared::Outcome::addressTaken;
    if (dynamic_cast<const MasksUnavailable*>(error) != nullptr) shared.outcome = Shared::Outcome::masksUnavailable;
  }
}

[[noreturn]] void beChild(const Supervised& replay, Shared& shared, const File& result) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  report(replay, shared, result);
  _exit(0);  // the parent's buffers and files are not ours to flush or remove
}

// Nothing if a tenant has made no progress for too long.
std::optional<int> waitWhileProgressing(pid_t child, std::span<const Progress> tenants, Nanoseconds patience) {
  std::vector<std::pair<uint64_t, Clock::time_point>> lastBeats(tenants.size(), {0, Clock::now()});
  for (int status = 0;; std::this_thread::sleep_for(2ms)) {
    if (waitpid(child, &status, WNOHANG) != 0) return status;
    for (size_t tenant = 0; tenant < tenants.size(); ++tenant) {
      auto& [beats, time] = lastBeats[tenant];
      if (std::exchange(beats, tenants[tenant].beats()) != beats || tenants[tenant].isPaused()) time = Clock::now();
      if (Clock::now() - time >= patience) return std::nullopt;
    }
  }
}

// A wedged driver can keep it from dying.
void killAndReap(pid_t child) {
  kill(child, SIGKILL);
  for (const auto began = Clock::now(); Clock::now() - began < 10s; std::this_thread::sleep_for(2ms)) {
    if (waitpid(child, nullptr, WNOHANG) != 0) return;
  }
}

std::string whereabouts(std::span<const Tenant> tenants, std::span<const Progress> progress) {
  std::vector<std::string> places;
  for (size_t tenant = 0; tenant < tenants.size(); ++tenant) {
    const Trace& trace = *tenants[tenant].trace;
    if (const std::optional<OperationId> awaited = progress[tenant].awaited()) {
      places.push_back("on " + describeWork(trace, *awaited) + (tenants.size() > 1 ? " of " + trace.name : ""));
    }
  }
  return places.empty() ? "while setting up" : joined(places, " and ");
}

std::vector<Run> runsIn(ByteView bytes) {
  std::vector<Run> runs;
  while (!bytes.empty()) {
    Words words(loadUnaligned<size_t>(bytes.data()));
    std::memcpy(words.data(), &bytes[sizeof(size_t)], std::span(words).size_bytes());
    runs.push_back(unpackRun(words));
    bytes = bytes.subspan(sizeof(size_t) + std::span(words).size_bytes());
  }
  return runs;
}

[[noreturn]] void rethrow(const Shared& shared, std::string_view text) {
  const std::string message(text.substr(0, text.find('\0')));
  if (shared.outcome == Shared::Outcome::addressTaken) throw AddressTaken(message);
  if (shared.outcome == Shared::Outcome::masksUnavailable) throw MasksUnavailable(message);
  throw Error(shared.errorKind, message, std::string(text.substr(message.size() + 1)));
}

}  // namespace

std::vector<Run> supervise(std::span<const Tenant> tenants, Nanoseconds patience, const Supervised& replay) {
  if (tenants.size() > kMostTenants) throw badInput("at most {} traces can run side by side", kMostTenants);
  const Mapping memory = Mapping::sharedWithChildren(sizeof(Shared));
  Shared& shared = *new (memory.data()) Shared;
  const File result = File::inMemory("gpurr-run");

  const pid_t child = fork();
  if (child < 0) throw systemError("cannot start the replay process");
  if (child == 0) beChild(replay, shared, result);
  const std::optional<int> status =
      waitWhileProgressing(child, std::span(shared.progress).first(tenants.size()), patience);
  if (!status) killAndReap(child);

  if (shared.outcome == Shared::Outcome::runs) return runsIn(result.readAll());
  if (shared.outcome != Shared::Outcome::none) rethrow(shared, textOf(result.readAll()));
  if (!status) {
    throw finding("the replay was stuck {} for {}, and was stopped", whereabouts(tenants, shared.progress),
                  formatDuration(patience))
        .advising(
            "a longer --watchdog if it is only slow; if it waits for its own blocks, a partition that holds them all");
  }
  throw finding("the replay process died {} ({})", whereabouts(tenants, shared.progress),
                WIFSIGNALED(*status) ? strsignal(WTERMSIG(*status)) : "it exited");
}

}  // namespace gpurr
