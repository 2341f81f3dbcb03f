#include "recorder/collector/trigger.h"

#include <sys/socket.h>
#include <unistd.h>

#include <fstream>
#include <set>

#include "recorder/channel/socket.h"
#include "recorder/collector/caller_link.h"
#include "recorder/collector/other_processes.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"

namespace gpurr::inline recorder {
namespace {

// Triggers use a socket, since a signal sent to the wrong process by mistake would end that process.
constexpr std::string_view kPrefix = "@gpurr-trigger-";

std::set<pid_t> listeningCollectors() {
  std::set<pid_t> collectors;
  std::ifstream sockets("/proc/net/unix");
  for (std::string word; sockets >> word;) {
    const auto pid = word.starts_with(kPrefix) ? parseUnsigned(word.substr(kPrefix.size())) : std::nullopt;
    if (pid) collectors.insert(static_cast<pid_t>(*pid));
  }
  return collectors;
}

pid_t collectorOf(std::optional<pid_t> process) {
  std::set<pid_t> collectors = listeningCollectors();
  if (process)
    std::erase_if(collectors, [&](pid_t one) { return parentOf(one) != *process && !descendsFrom(*process, one); });
  if (collectors.empty()) {
    throw badInput("{} waiting for a trigger",
                   process ? format("process {} is in no recording that is", *process) : "no recording is")
        .advising(phrase("gpurr record {} -- CMD", Phrase(Option::window, "signal")));
  }
  if (collectors.size() == 1) return *collectors.begin();
  // Users know the caller's PID. One caller may have several collectors, though, and then only theirs tell them apart.
  std::set<uint32_t> choices;
  for (const pid_t collector : collectors) choices.insert(process ? collector : parentOf(collector));
  throw badInput("several recordings are waiting for a trigger")
      .advising("one of these PIDs: " + asRanges({choices.begin(), choices.end()}));
}

void limitPatience(const File& socket, time_t seconds) {
  const timeval patience{seconds, 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket.descriptor(), SOL_SOCKET, option, &patience, sizeof patience);
}

}  // namespace

TriggerOutcome sendTrigger(std::optional<pid_t> process, Nanoseconds length, bool waitsForTraces) {
  const pid_t collector = collectorOf(process);
  const pid_t recorder = parentOf(collector);
  const File socket = connectTo(format("{}{}", kPrefix, collector));
  limitPatience(socket, 10);
  sendText(socket, std::to_string(length.count()));
  sendText(socket, waitsForTraces ? "wait" : "");
  const std::optional<std::string> refusal = receiveText(socket);
  if (!refusal) throw unavailable("gpurr record ({}) does not answer; is it another user's?", recorder);
  if (!refusal->empty()) throw unavailable("{}", *refusal);
  // A process that is stopped never answers, and takes the trigger when it goes on.
  limitPatience(socket, waitsForTraces ? 0 : 60);
  std::optional<TriggerOutcome> outcome = receiveOutcome(socket);
  if (!outcome && waitsForTraces) throw unavailable("gpurr record ({}) has ended without writing the trace", recorder);
  if (!outcome) outcome.emplace();
  outcome->recorder = recorder;
  return *outcome;
}

File listenForTriggers() { return listenAt(format("{}{}", kPrefix, getpid())); }

std::optional<IncomingTrigger> acceptTrigger(const File& listener, const Refusal& refuse) {
  File socket = acceptFrom(listener);
  if (const uid_t user = peerOf(socket).user; user != 0 && user != geteuid()) return std::nullopt;
  limitPatience(socket, 1);
  const std::optional<uint64_t> length = parseUnsigned(receiveText(socket).value_or(""));
  const bool waitsForTraces = receiveText(socket) == "wait";
  const std::string_view refusal = refuse(Nanoseconds(length.value_or(0)));
  sendText(socket, refusal);
  if (!length || !refusal.empty()) return std::nullopt;
  return IncomingTrigger{std::move(socket), Nanoseconds(*length), waitsForTraces};
}

void answerTrigger(const IncomingTrigger& trigger, const TriggerOutcome& outcome) {
  sendOutcome(trigger.socket, outcome);
}

}  // namespace gpurr::inline recorder
