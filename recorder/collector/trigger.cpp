#include "recorder/collector/trigger.h"

#include <sys/socket.h>
#include <unistd.h>

#include <fstream>
#include <set>

#include "recorder/channel/socket.h"
#include "support/error.h"
#include "support/text.h"

namespace gpurr {
namespace {

// A signal would end any other process that it was sent to by mistake.
constexpr std::string_view kPrefix = "@gpurr-trigger-";

std::set<pid_t> listeningRecorders() {
  std::set<pid_t> recorders;
  std::ifstream sockets("/proc/net/unix");
  for (std::string word; sockets >> word;) {
    const auto pid = word.starts_with(kPrefix) ? parseUnsigned(word.substr(kPrefix.size())) : std::nullopt;
    if (pid) recorders.insert(static_cast<pid_t>(*pid));
  }
  return recorders;
}

pid_t parentOf(pid_t process) {
  std::ifstream status(format("/proc/{}/status", process));
  pid_t parent = 0;
  for (std::string word; status >> word;) {
    if (word == "PPid:") status >> parent;
  }
  return parent;
}

pid_t recorderOf(std::optional<pid_t> process) {
  const std::set<pid_t> recorders = listeningRecorders();
  for (pid_t ancestor = process.value_or(0); ancestor > 0; ancestor = parentOf(ancestor)) {
    if (recorders.contains(ancestor)) return ancestor;
  }
  if (process || recorders.empty()) {
    throw badInput("{} waiting for a trigger",
                   process ? format("process {} is in no recording that is", *process) : "no recording is")
        .advising("gpurr record --window signal -- CMD");
  }
  if (recorders.size() == 1) return *recorders.begin();
  throw badInput("several recordings are waiting for a trigger")
      .advising("one of these PIDs: " + asRanges({recorders.begin(), recorders.end()}));
}

void limitPatience(const File& socket, time_t seconds) {
  const timeval patience{seconds, 0};
  setsockopt(socket.descriptor(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
}

}  // namespace

pid_t sendTrigger(std::optional<pid_t> process, Nanoseconds length) {
  const pid_t recorder = recorderOf(process);
  const File socket = connectTo(format("{}{}", kPrefix, recorder));
  limitPatience(socket, 10);
  sendText(socket, std::to_string(length.count()));
  const std::optional<std::string> refusal = receiveText(socket);
  if (!refusal) throw unavailable("gpurr record ({}) does not answer; is it another user's?", recorder);
  if (!refusal->empty()) throw unavailable("{}", *refusal);
  return recorder;
}

File listenForTriggers() { return listenAt(format("{}{}", kPrefix, getpid())); }

std::optional<Nanoseconds> acceptTrigger(const File& listener, std::string_view refusal) {
  const File socket = acceptFrom(listener);
  if (const uid_t user = peerOf(socket).user; user != 0 && user != geteuid()) return std::nullopt;
  limitPatience(socket, 1);
  const std::optional<uint64_t> length = parseUnsigned(receiveText(socket).value_or(""));
  sendText(socket, refusal);
  return length && refusal.empty() ? std::optional(Nanoseconds(*length)) : std::nullopt;
}

}  // namespace gpurr
