#include "recorder/collector/recording.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "recorder/collector/caller_link.h"
#include "support/child_process.h"
#include "support/installation.h"

namespace gpurr::inline recorder {
namespace {

// The collector as its caller sees it.
class Collector : Immovable {
 public:
  explicit Collector(const std::vector<std::string>& command) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw systemError("cannot make a socket");
    socket_ = File(ends[0], "the link to the collector");
    const File theirs(ends[1], "the link to the caller");
    // The collector takes a signal that both it and its caller get for one that the program got too. So `pkill -f`
    // should match it exactly when it matches the program: its command line has the program's words, and not gpurr's
    // name.
    std::vector<std::string> arguments = {"collector", std::to_string(theirs.descriptor())};
    arguments.insert(arguments.end(), command.begin(), command.end());
    process_.emplace(installedFile("bin/gpurr-collector"), arguments,
                     ChildProcess::Options{{{theirs.descriptor(), theirs.descriptor()}}, /*inheritsSignals=*/true});
  }
  // When its socket closes, the collector finishes its traces and leaves the program running.
  ~Collector() { wait(); }

  const File& socket() const { return socket_; }
  ChildProcess::Ending wait() {
    socket_ = {};
    return process_->wait();
  }

 private:
  File socket_;
  std::optional<ChildProcess> process_;
};

std::optional<CollectorEvent> awaitEvent(const File& socket, const std::optional<SignalRelay>& relay) {
  while (true) {
    std::array watched{pollfd{socket.descriptor(), POLLIN, 0}, pollfd{relay ? relay->descriptor : -1, POLLIN, 0}};
    if (poll(watched.data(), watched.size(), -1) < 0 && errno != EINTR)
      throw systemError("cannot wait for the collector");
    signalfd_siginfo signal{};
    if (watched[1].revents != 0 && read(watched[1].fd, &signal, sizeof signal) == sizeof signal)
      sendSignal(socket, static_cast<int>(signal.ssi_signo));
    if (watched[0].revents != 0) return receiveEvent(socket);
  }
}

}  // namespace

Recorded runCollector(const RecordingRequest& request, const std::optional<SignalRelay>& relay, const Tell& tell) {
  Order order{request, relay ? relay->programMask : sigset_t(), relay.has_value()};
  if (!relay) pthread_sigmask(SIG_SETMASK, nullptr, &order.programMask);
  Collector collector(request.command);
  sendOrder(collector.socket(), order);
  while (const std::optional<CollectorEvent> event = awaitEvent(collector.socket(), relay)) {
    if (const auto* recorded = std::get_if<Recorded>(&*event)) return *recorded;
    if (const auto* error = std::get_if<Error>(&*event)) throw Error(*error);
    tell(std::get<Phrase>(*event));
  }
  const std::optional<int> signal = collector.wait().signal;
  if (!signal) throw unavailable("the collector ended without a result");
  tell(format("the collector was killed by signal {}; the program goes on, unrecorded", *signal));
  return {.status = 128 + *signal, .collectorKilledBy = signal};
}

}  // namespace gpurr::inline recorder
