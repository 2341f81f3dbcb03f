// Programs that disturb what a recorder relies on: `unruly
// clears-environment|closes-descriptors|counts-signals|lingers`.

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "tests/programs/harness.h"

namespace gpurr::test {
namespace {

void work(const Harness& cuda, int launches) {
  const CUdeviceptr data = Harness::upload(1);
  for (int launch = 0; launch < launches; ++launch) cuda.mix(data, data, launch, {1, 32});
  Harness::print(data);
}

void awaitFile(const char* name) {
  for (int tries = 0; tries < 12000 && access(name, F_OK) != 0; ++tries) usleep(5000);
}

void clearsEnvironment() {
  clearenv();
  work(Harness(), 3);
}

// Sockets of the program's own take the recorder's numbers. None of them may be written to, shut down or closed.
void closesDescriptors() {
  constexpr int kEnd = 64;
  const Harness cuda;
  work(cuda, 3);
  for (int descriptor = 3; descriptor < kEnd; ++descriptor) close(descriptor);
  for (std::array<int, 2> ends{}; ends[1] < kEnd - 2;) socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  const auto disturbed = [] {
    int count = 0;
    for (int descriptor = 3; descriptor < kEnd - 1; ++descriptor) {
      pollfd watched{descriptor, POLLIN | POLLRDHUP, 0};
      count += poll(&watched, 1, 0);
    }
    return count;
  };
  work(cuda, 1000);
  std::fflush(stdout);
  if (fork() == 0) _exit(disturbed());
  int ofChild = 0;
  wait(&ofChild);
  awaitFile("stop");
  work(cuda, 1);
  std::printf("%d disturbed, %d in a child\n", disturbed(), WEXITSTATUS(ofChild));
}

std::atomic<int> signalsSeen = 0;

void countsSignals() {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2}) std::signal(signal, [](int) { ++signalsSeen; });
  close(creat("ready", 0600));
  awaitFile("stop");
  std::printf("%d signals\n", signalsSeen.load());
}

void lingers() {
  work(Harness(), 1);
  std::fflush(stdout);
  awaitFile("stop");
}

}  // namespace
}  // namespace gpurr::test

int main(int argc, char** argv) {
  using namespace gpurr::test;
  const std::map<std::string, void (*)()> programs = {{"clears-environment", clearsEnvironment},
                                                      {"closes-descriptors", closesDescriptors},
                                                      {"counts-signals", countsSignals},
                                                      {"lingers", lingers}};
  const auto chosen = programs.find(argc == 2 ? argv[1] : "");
  if (chosen == programs.end()) {
    std::fputs("usage: unruly NAME\n", stderr);
    return 2;
  }
  chosen->second();
}
