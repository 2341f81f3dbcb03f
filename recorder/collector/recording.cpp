#include "recorder/collector/recording.h"

#include <poll.h>

#include <cstdlib>
#include <list>
#include <thread>

#include "recorder/channel/socket.h"
#include "recorder/collector/process_collector.h"
#include "recorder/collector/program.h"
#include "recorder/collector/stage.h"
#include "recorder/collector/trigger.h"

namespace gpurr {
namespace {

// A collector in a thread of its own.
class Connection {
 public:
  Connection(Session& session, File socket)
      : pid_(peerOf(socket).pid), collector_(session, std::move(socket)), thread_([this](const std::stop_token& stop) {
          collector_.run(stop);
          isDone_ = true;
        }) {}

  bool isDone() const { return isDone_; }
  pid_t pid() const { return pid_; }

 private:
  pid_t pid_;
  ProcessCollector collector_;
  std::atomic<bool> isDone_ = false;
  std::jthread thread_;
};

// Serves the program and its descendants until none of them is connected.
class Server {
 public:
  Server(Session& session, const File& listener) : session_(session), listener_(listener) {
    if (session.request().settings.window.kind == WindowRule::Kind::signal) triggers_ = listenForTriggers();
  }

  void serve(Program& program) {
    constexpr int kPollMilliseconds = 20;
    while (!program.wasInterrupted() && (!program.exitStatus() || !connections_.empty())) {
      std::array watched{pollfd{program.signals().descriptor(), POLLIN, 0}, pollfd{listener_.descriptor(), POLLIN, 0},
                         pollfd{triggers_.descriptor(), POLLIN, 0}};
      poll(watched.data(), watched.size(), program.exitStatus() ? kPollMilliseconds : -1);
      connections_.remove_if([](const Connection& connection) { return connection.isDone(); });
      if (watched[0].revents != 0) program.handleSignal();
      try {
        if (watched[1].revents != 0) acceptProcess();
        if (watched[2].revents != 0) acceptOneTrigger();
      } catch (const std::exception& error) {
        session_.tell(format("a process or a trigger was turned away: {}", error.what()));
      }
      if (program.exitStatus()) tellOfStragglers();
    }
    connections_.clear();
  }

  bool anyConnected() const { return anyConnected_; }

 private:
  void acceptProcess() {
    anyConnected_ = true;
    connections_.emplace_back(session_, acceptFrom(listener_));
  }

  void acceptOneTrigger() {
    const auto length = acceptTrigger(triggers_, connections_.empty() ? "the program is not using CUDA yet" : "");
    if (length) session_.trigger(*length);
  }

  void tellOfStragglers() {
    if (connections_.empty() || kill(connections_.back().pid(), 0) != 0 || std::exchange(toldOfStragglers_, true))
      return;
    session_.tell(format("the command has ended, but process {} still uses CUDA; Ctrl-C stops recording it",
                         connections_.back().pid()));
  }

  Session& session_;
  const File& listener_;
  File triggers_;
  std::list<Connection> connections_;
  bool anyConnected_ = false;
  bool toldOfStragglers_ = false;
};

std::unique_ptr<const Driver> loadDriver() {
  try {
    return std::make_unique<Driver>();
  } catch (const Error& error) {
    throw error.advising("record --virtual h100, for a dry run with no GPU");
  }
}

std::string whyNoTrace(bool usedCuda, const WindowRule& window) {
  if (!usedCuda) return "the program made no CUDA call";
  if (window.kind == WindowRule::Kind::all) return "the program gave the GPU no work";
  if (window.kind == WindowRule::Kind::profiler) {
    return "the program never called cuProfilerStart, as torch.cuda.profiler.start() does, or did no work after it";
  }
  return format("the window '{}' never opened, or the GPU got no work in it", window.spelling.data());
}

}  // namespace

Recorded record(const RecordingRequest& request) {
  if (std::getenv(kCollectorVariable) != nullptr) throw badInput("gpurr record cannot run inside another recording");
  OutputFile::requireWritable(request.output);
  const std::unique_ptr<const Driver> driver = request.virtualGpu ? nullptr : loadDriver();
  const Stage stage(request.library, request.virtualGpu ? request.virtualGpu->driverLibrary : driver->path(),
                    request.virtualGpu);
  const File listener = listenAt(stage.socketPath());

  Session session(request, driver.get());
  Server server(session, listener);
  Program program(request.command, stage.environment());
  server.serve(program);
  if (session.tracesBegun() == 0)
    session.tell("no trace was written: " + whyNoTrace(server.anyConnected(), request.settings.window));
  return {program.exitStatus().value_or(0), session.finishedTraces()};
}

}  // namespace gpurr
