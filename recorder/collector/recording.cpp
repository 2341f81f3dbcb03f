#include "recorder/collector/recording.h"

#include <poll.h>

#include <cstdlib>
#include <list>
#include <thread>

#include "recorder/channel/socket.h"
#include "recorder/collector/process_collector.h"
#include "recorder/collector/program.h"
#include "recorder/collector/stage.h"

namespace gpurr {
namespace {

// A collector in a thread of its own.
class Connection {
 public:
  Connection(Session& session, File socket)
      : pid_(peerOf(socket)), collector_(session, std::move(socket)), thread_([this](const std::stop_token& stop) {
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

// Serves the program and its descendants until none of them is connected. Returns whether any ever was.
bool serve(Session& session, Program& program, const File& listener) {
  constexpr int kPollMilliseconds = 20;
  std::list<Connection> connections;
  bool anyConnected = false;
  bool toldOfWaiting = false;
  while (!program.wasInterrupted() && !(program.exitStatus() && connections.empty())) {
    std::array watched{pollfd{program.signals().descriptor(), POLLIN, 0}, pollfd{listener.descriptor(), POLLIN, 0}};
    poll(watched.data(), watched.size(), program.exitStatus() ? kPollMilliseconds : -1);
    if (watched[0].revents != 0) program.handleSignal();
    if (watched[1].revents != 0) {
      anyConnected = true;
      try {
        connections.emplace_back(session, acceptFrom(listener));
      } catch (const std::exception& error) {
        session.tell(format("a process is not recorded: {}", error.what()));
      }
    }
    connections.remove_if([](const Connection& connection) { return connection.isDone(); });
    if (program.exitStatus() && !connections.empty() && kill(connections.back().pid(), 0) == 0 &&
        !std::exchange(toldOfWaiting, true)) {
      session.tell(format("the command has ended, but process {} still uses CUDA; Ctrl-C stops recording it",
                          connections.back().pid()));
    }
  }
  return anyConnected;
}

std::string whyNoTrace(bool usedCuda, const RecordingSettings& settings) {
  if (!usedCuda) return "the program made no CUDA call";
  if (settings.window == RecordingSettings::Window::all) return "the program gave the GPU no work";
  return "the program never called cuProfilerStart, as torch.cuda.profiler.start() does";
}

}  // namespace

int record(const RecordingRequest& request) {
  if (std::getenv(kCollectorVariable) != nullptr) throw badInput("gpurr record cannot run inside another recording");
  OutputFile::requireWritable(request.output);
  const Driver driver;
  const Stage stage(request.library, driver.path());
  const File listener = listenAt(stage.socketPath());

  Session session(request, driver);
  Program program(request.command, stage.environment());
  const bool usedCuda = serve(session, program, listener);
  if (session.tracesBegun() == 0) session.tell("no trace was written: " + whyNoTrace(usedCuda, request.settings));
  return program.exitStatus().value_or(0);
}

}  // namespace gpurr
