#include "recorder/collector/server.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <list>
#include <thread>

#include "gpu/device_file.h"
#include "recorder/channel/socket.h"
#include "recorder/collector/other_processes.h"
#include "recorder/collector/process_collector.h"
#include "recorder/collector/program.h"
#include "recorder/collector/stage.h"
#include "support/options.h"
#include "support/text.h"
#include "traces/format/output_file.h"

namespace gpurr::inline recorder {
namespace {

// One recorded process, which a thread of its own serves.
class Connection {
 public:
  Connection(Session& session, TriggerDesk& desk, File socket)
      : pid_(peerOf(socket).pid),
        collector_(session, desk, std::move(socket)),
        thread_([this](const std::stop_token& stop) {
          collector_.run(stop);
          isDone_ = true;
        }) {}

  bool isDone() const { return isDone_; }
  pid_t pid() const { return pid_; }
  const TriggerProgress& progress() const { return collector_.progress(); }

 private:
  pid_t pid_;
  ProcessCollector collector_;
  std::atomic<bool> isDone_ = false;
  std::jthread thread_;
};

// Raises this process's limit on open files as far as it may, and says how many processes it can then serve at once.
size_t makeRoomForProcesses() {
  constexpr rlim_t kForItself = 32;      // the driver's among them
  constexpr rlim_t kForEachProcess = 4;  // its socket, its shared memory, and its trace twice
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  getrlimit(RLIMIT_NOFILE, &limit);
  return (std::max(limit.rlim_cur, kForItself + kForEachProcess) - kForItself) / kForEachProcess;
}

class Server {
 public:
  Server(Session& session, const File& listener, const File& caller)
      : session_(session), listener_(listener), caller_(caller), desk_(session) {}

  void serve(Program& program) {
    constexpr int kPollMilliseconds = 10;
    mostConnections_ = makeRoomForProcesses();  // only now, since the program keeps the limit that it was given
    while (!program.wasInterrupted() && (!program.exitStatus() || !connections_.empty())) {
      std::array watched{pollfd{caller_.descriptor(), POLLIN, 0}, pollfd{listener_.descriptor(), POLLIN, 0},
                         pollfd{desk_.listener().descriptor(), POLLIN, 0},
                         pollfd{program.signals().descriptor(), POLLIN, 0}};
      const bool isBusy = program.exitStatus() || program.isSortingSignals() || desk_.hasWaiting();
      poll(watched.data(), watched.size(), isBusy ? kPollMilliseconds : -1);
      connections_.remove_if([](const Connection& connection) { return connection.isDone(); });
      if (watched[0].revents != 0) {
        const std::optional<int> signal = receiveSignal(caller_);
        if (!signal) break;  // the caller has gone
        program.addRelayedSignal(*signal);
      }
      program.handleSignals();
      if (watched[1].revents != 0) acceptProcess();
      if (watched[2].revents != 0) acceptOneTrigger();
      answerTriggers();
      if (program.exitStatus()) tellOfStragglers();
    }
    connections_.clear();
    answerTriggers();
    if (turnedAway_ > 1) session_.tell(format("{} processes were not recorded", turnedAway_));
  }

  bool anyConnected() const { return anyConnected_; }

 private:
  void acceptProcess() {
    try {
      File socket = acceptFrom(listener_);
      // Any user can reach the socket, since a child may give up root. Strangers are not served.
      if (const Peer peer = peerOf(socket); peer.user != geteuid() && !descendsFrom(peer.pid, getpid())) return;
      anyConnected_ = true;
      if (connections_.size() >= mostConnections_)
        throw unavailable("the hard limit on open files (ulimit -Hn) leaves room for {} at once",
                          counted(mostConnections_, "process", "processes"));
      connections_.emplace_back(session_, desk_, std::move(socket));
    } catch (const std::exception& error) {
      ++turnedAway_;
      session_.noteSomethingMissing();
      session_.tellOnce(format("a process is not recorded: {}", error.what()));
    }
  }

  void acceptOneTrigger() {
    try {
      desk_.accept(/*usesCuda=*/!connections_.empty());
    } catch (const std::exception& error) {
      session_.tellOnce(format("a trigger was lost: {}", error.what()));
    }
  }

  void answerTriggers() {
    if (!desk_.hasWaiting()) return;
    std::vector<const TriggerProgress*> processes;
    for (const Connection& connection : connections_) processes.push_back(&connection.progress());
    desk_.answerWaiting(processes);
  }

  void tellOfStragglers() {
    if (connections_.empty() || kill(connections_.back().pid(), 0) != 0 || std::exchange(toldOfStragglers_, true))
      return;
    session_.tell(format("the command has ended, but process {} still uses CUDA; Ctrl-C stops recording it",
                         connections_.back().pid()));
  }

  Session& session_;
  const File& listener_;
  const File& caller_;
  TriggerDesk desk_;
  std::list<Connection> connections_;
  size_t mostConnections_ = 0;
  size_t turnedAway_ = 0;
  bool anyConnected_ = false;
  bool toldOfStragglers_ = false;
};

std::unique_ptr<const Driver> loadDriver() {
  try {
    return std::make_unique<Driver>();
  } catch (const Error& error) {
    throw error.advising(phrase("record {}, for a dry run with no GPU", Phrase(Option::virtualDevice, "h100")));
  }
}

std::string whyNoTrace(bool usedCuda, const WindowRule& window) {
  if (!usedCuda) return "the program gave the GPU no work, or did so in a child that it started without LD_PRELOAD";
  if (window.kind == WindowRule::Kind::all) return "the program gave the GPU no work";
  if (window.kind == WindowRule::Kind::profiler) {
    return "the program never called cuProfilerStart, as torch.cuda.profiler.start() does, or did no work after it";
  }
  if (window.kind == WindowRule::Kind::python) return "the program gave the GPU no work within gpurr.window";
  return format("the window '{}' never opened, or the GPU got no work in it", window.spelling.data());
}

}  // namespace

Recorded serveRecording(const Order& order, const File& caller) {
  const RecordingRequest& request = order.request;
  if (std::getenv(kCollectorVariable) != nullptr) throw badInput("gpurr record cannot run inside another recording");
  if (request.settings.window.kind != WindowRule::Kind::python) OutputFile::requireWritable(request.output);
  const auto virtualGpu =
      request.virtualDevice.empty() ? std::nullopt : std::optional(loadDevice(request.virtualDevice));
  const std::unique_ptr<const Driver> driver = virtualGpu ? nullptr : loadDriver();
  const Stage stage(driver ? driver->path() : "", request.virtualDevice, request.settings.virtualGpus);
  const File listener = stage.listen();

  Session session(request, caller, driver.get(), virtualGpu);
  Server server(session, listener, caller);
  Program program(order, stage.environment());
  server.serve(program);
  if (session.tracesDropped() > 0) {
    session.tell(format("{}dropped {} with fewer than {}", session.tracesBegun() == 0 ? "no trace was written: " : "",
                        counted(session.tracesDropped(), "trace"), counted(request.minLaunches, "launch", "launches")));
  } else if (session.tracesBegun() == 0) {
    session.tell("no trace was written: " + (session.isSomethingMissing()
                                                 ? "the recording failed, as said above"
                                                 : whyNoTrace(server.anyConnected(), request.settings.window)));
  }
  Recorded recorded{.status = program.exitStatus().value_or(0),
                    .isComplete = !session.finishedTraces().empty() && !session.isSomethingMissing()};
  for (const auto& [path, plain] : session.finishedTraces()) {
    recorded.traces.push_back(path);
    recorded.plainNames.push_back(plain);
  }
  return recorded;
}

}  // namespace gpurr::inline recorder
