#include "replayer/hardware/worker/worker_process.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "support/installation.h"
#include "support/interruption.h"
#include "support/options.h"
#include "support/process.h"
#include "support/recorded_environment.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::inline replayer::worker {
namespace {

using Clock = std::chrono::steady_clock;

// Beyond the watchdog's time, which may well be shorter than a healthy driver takes to start.
constexpr Nanoseconds kGraceForStartUp = std::chrono::seconds(10);
constexpr int kMillisecondsBetweenLooks = 10;

std::string workerPath() {
  if (!GPURR_HAS_WORKER) {
    throw unavailable("this gpurr was built without the CUDA Toolkit, so it cannot use a GPU")
        .advising("install the CUDA Toolkit, 12.4 or newer, and run scripts/build again");
  }
  return installedFile("bin/gpurr-worker");
}

std::vector<std::string> environmentFor(const Job& job) {
  // Streams that share one of the driver's channels wait for each other, and it has only eight by default.
  constexpr const char* kChannels = "CUDA_DEVICE_MAX_CONNECTIONS";
  std::vector<std::string> environment = withoutRecorder(ownEnvironment());
  if (job.protocol == Protocol::sideBySide && std::getenv(kChannels) == nullptr)
    environment.push_back(format("{}=32", kChannels));
  return environment;
}

}  // namespace

WorkerProcess::WorkerProcess(Job job, Nanoseconds patience) : job_(std::move(job)), patience_(patience) {
  if (job_.members.size() > kMostMembers) throw badInput("at most {} traces can run side by side", kMostMembers);
  const std::string path = workerPath();

  const File progress = File::inMemory("gpurr-progress", kMostMembers * sizeof(Progress));
  shared_ = Mapping::shared(progress, 0, progress.size());
  auto* first = reinterpret_cast<Progress*>(shared_.data());
  std::uninitialized_default_construct_n(first, kMostMembers);
  progress_ = {first, std::max<size_t>(1, job_.members.size())};

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw systemError("cannot make a socket for the worker");
  socket_ = File(ends[0], "the worker's socket");
  const File workersEnd(ends[1], "the worker's socket");

  // A kernel's printf goes to the worker's standard output, and must not land among the caller's results.
  std::vector<std::pair<int, int>> inherited = {{STDERR_FILENO, STDOUT_FILENO},
                                                {workersEnd.descriptor(), kSocketDescriptor},
                                                {progress.descriptor(), kProgressDescriptor}};
  std::vector<File> workloads;
  for (size_t member = 0; member < job_.members.size(); ++member) {
    const Trace& trace = *job_.members[member].trace;
    const File& workload = workloads.emplace_back(File::inMemory("gpurr-workload"));
    inherited.emplace_back(workload.descriptor(), workloadDescriptorOf(member));
    inherited.emplace_back((trace.blobs ? trace.blobs->chunks().file() : workload).descriptor(),
                           blobsDescriptorOf(member));
  }
  // Under nohup, the worker must ignore a hang-up as its caller does.
  child_.emplace(path, std::vector{path},
                 ChildProcess::Options{inherited, /*inheritsSignals=*/true, environmentFor(job_)});
  // The worker starts the driver meanwhile, and reads these only when it is asked to load them.
  for (size_t member = 0; member < workloads.size(); ++member)
    saveTrace(*job_.members[member].trace, Data::refer, workloads[member].duplicate());
}

WorkerProcess::~WorkerProcess() {
  if (hasFailed_) return;
  shutdown(socket_.descriptor(), SHUT_WR);
  if (awaitReadable([] {})) child_->waitAtMost(patience_);
}

Load WorkerProcess::loadRequest(const HardwareOptions& options) const {
  Load load{job_, {}, options};
  for (const Member& member : job_.members) {
    Load::Source& source = load.sources.emplace_back(Load::Source{member.trace->name});
    if (!member.trace->blobs) continue;
    for (const auto& [hash, chunk] : member.trace->blobs->inFile()) source.blobOffsets.push_back(chunk.offset);
    for (const auto& [hash, bytes] : member.trace->blobs->inMemory()) source.blobsInMemory.push_back(bytes);
  }
  return load;
}

Reply WorkerProcess::exchange(const Request& request) {
  hasFailed_ = true;
  if (!sendRequest(socket_, request)) throw death();
  if (!awaitReadable(interruptionPoint)) throw stuck();
  std::optional<Reply> reply = receiveReply(socket_);
  if (!reply) throw death();
  hasFailed_ = false;
  return std::move(*reply);
}

Nanoseconds WorkerProcess::patienceWith(const Progress& progress) const {
  return progress.isStartingUp() ? patience_ + kGraceForStartUp : patience_;
}

bool WorkerProcess::awaitReadable(void (*meanwhile)()) const {
  struct Seen {
    uint64_t beats = 0;
    Clock::time_point time = Clock::now();
  };
  std::array<Seen, kMostMembers> last;
  pollfd wanted{socket_.descriptor(), POLLIN};
  while (poll(&wanted, 1, kMillisecondsBetweenLooks) <= 0) {
    meanwhile();
    for (size_t member = 0; member < progress_.size(); ++member) {
      const Progress& progress = progress_[member];
      const Nanoseconds patience = patienceWith(progress);
      if (progress.isPaused() || progress.beats() != last[member].beats) last[member] = {progress.beats()};
      if (Clock::now() - last[member].time >= patience) return false;
    }
  }
  return true;
}

std::string WorkerProcess::whereabouts() const {
  std::vector<std::string> places;
  for (size_t member = 0; member < job_.members.size(); ++member) {
    const Trace& trace = *job_.members[member].trace;
    if (const std::optional<OperationId> awaited = progress_[member].awaited())
      places.push_back("on " + describeWork(trace, *awaited) +
                       (job_.protocol == Protocol::sideBySide ? " of " + trace.name : ""));
  }
  return places.empty() ? "while setting up" : joined(places, " and ");
}

Error WorkerProcess::stuck() const {
  if (progress_.front().isStartingUp()) {
    return unavailable("the driver or the GPU did not answer for {} while gpurr started and probed it",
                       formatDuration(patienceWith(progress_.front())))
        .advising("nvidia-smi, to see whether the GPU works");
  }
  return finding("the replay was stuck {} for {}, and was stopped", whereabouts(), formatDuration(patience_))
      .advising(
          phrase("a longer {} if it is only slow; if it waits for its own blocks, a partition that holds them all",
                 Option::watchdog));
}

Error WorkerProcess::death() {
  const auto [status, signal] = child_->waitAtMost(kGraceForStartUp).value_or(ChildProcess::Ending());
  if (signal == SIGKILL)
    return unavailable("the replay process was killed {}, perhaps for lack of memory", whereabouts());
  const std::string how = signal   ? format(" ({})", strsignal(*signal))
                          : status ? format(" (exit status {})", *status)
                                   : "";
  return finding("the replay process died {}{}", whereabouts(), how);
}

}  // namespace gpurr::inline replayer::worker
