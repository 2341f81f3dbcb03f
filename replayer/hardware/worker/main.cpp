// gpurr-worker: the process in which the hardware backend uses the GPU. worker.capnp says what it is asked.

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>
#include <thread>

#include "replayer/hardware/worker/session.h"
#include "support/mapping.h"

namespace gpurr::inline replayer::worker {
namespace {

// PR_SET_PDEATHSIG would also end the worker with the thread that started it.
void endWithTheCaller() {
  std::thread([] {
    pollfd hangUp{kSocketDescriptor};
    while (poll(&hangUp, 1, -1) <= 0) continue;
    _exit(1);
  }).detach();
}

void serve(const File& socket, Session& session) {
  try {
    while (const std::optional<Request> request = receiveRequest(socket)) {
      const Reply reply = session.answer(*request);
      std::fflush(stdout);
      sendReply(socket, reply);
    }
  } catch (const Error& error) {
    sendFailure(socket, error);
  } catch (const std::bad_alloc&) {
    sendFailure(socket, unavailable("the replay process ran out of host memory"));
  } catch (const std::system_error& error) {
    sendFailure(socket, unavailable("{}", error.what()));
  } catch (const std::exception& error) {
    sendFailure(socket, bug("{}", error.what()));
  }
}

void run() {
  endWithTheCaller();
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const File socket(dup(kSocketDescriptor), "the worker's socket");
  const Mapping shared =
      Mapping::shared(File(kProgressDescriptor, "the worker's progress"), 0, kMostMembers * sizeof(Progress));
  Session session({reinterpret_cast<Progress*>(shared.data()), kMostMembers});
  serve(socket, session);
}

}  // namespace
}  // namespace gpurr::inline replayer::worker

int main() {
  if (struct stat file{}; fstat(gpurr::worker::kSocketDescriptor, &file) != 0 || !S_ISSOCK(file.st_mode)) {
    std::fputs("gpurr-worker is started by gpurr, for a replay on hardware. Run gpurr instead.\n", stderr);
    return 2;
  }
  gpurr::worker::run();
  // No watchdog would see the driver's exit handlers hang.
  std::fflush(stdout);
  _exit(0);
}
