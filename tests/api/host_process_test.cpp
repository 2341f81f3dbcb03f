// The library inside a process that has threads, signal handlers and children of its own.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <future>

#include "api/compare.h"
#include "api/replay.h"
#include "support/process.h"
#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

void ignoreSignal(int /*signal*/) {}

void reapEveryChild(int /*signal*/) {
  const int saved = errno;
  while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
  errno = saved;
}

// Installs handlers without SA_RESTART, and keeps interrupting the thread that made it.
class BusyHost : Immovable {
 public:
  explicit BusyHost(void (*onChild)(int)) {
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGUSR1}) {
      struct sigaction action{};
      action.sa_handler = number == SIGCHLD ? onChild : ignoreSignal;
      sigaction(number, &action, &before_[number]);
    }
    for (std::thread& thread : threads_) {
      thread = std::thread([this, target = pthread_self()] {
        for (; !isOver_; std::this_thread::sleep_for(3ms)) pthread_kill(target, SIGUSR1);
      });
    }
  }
  ~BusyHost() {
    isOver_ = true;
    for (std::thread& thread : threads_) thread.join();
    for (const auto& [number, action] : before_) sigaction(number, &action, nullptr);
  }

 private:
  std::map<int, struct sigaction> before_;
  std::atomic<bool> isOver_ = false;
  std::array<std::thread, 3> threads_;
};

std::vector<void (*)(int)> handlers() {
  std::vector<void (*)(int)> all;
  for (int number = 1; number < SIGSYS; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    all.push_back(action.sa_handler);
  }
  return all;
}

// The worker gets this process's environment.
class StandInDriver : Immovable {
 public:
  StandInDriver() {
    if (const char* value = std::getenv(kVariable)) before_ = value;
    if (!onRealGpu()) setenv(kVariable, builtPath("stand-in").c_str(), 1);
  }
  ~StandInDriver() { setenv(kVariable, before_.c_str(), 1); }

 private:
  static constexpr const char* kVariable = "LD_LIBRARY_PATH";
  std::string before_;
};

api::ReplayRequest replayOf(const Sandbox& box, const std::string& partition, const std::string& output) {
  return {.traces = {{box.path("t.gpurr"), PartitionSpec(partition)}},
          .backend = {.kind = api::BackendChoice::Kind::hardware, .hardware = {.repetitions = 5}},
          .output = box.path(output)};
}

}  // namespace

TEST_CASE("a process with threads and signal handlers replays and compares twice, and keeps its handlers",
          "[any-driver]") {
  const Sandbox box;
  box.record("wide").expect();
  const StandInDriver driver;
  const BusyHost host(GENERATE(&reapEveryChild, &ignoreSignal));
  const auto installed = handlers();
  const char* driverBefore = loadedLibrary("libcuda.so");

  const api::Replayed whole = api::replay(replayOf(box, "all", "whole.gpurr"));
  const api::Replayed narrow =
      std::async(std::launch::async, [&] { return api::replay(replayOf(box, "2", "narrow.gpurr")); }).get();
  for (const api::Replayed* one : {&whole, &narrow}) {
    CHECK(one->runs().front().info.origin == RunOrigin::hardware);
    CHECK(textsOf(one->outcome.doubts) == std::vector<std::string>());
  }
  CHECK(api::compare({box.path("whole.gpurr"), box.path("narrow.gpurr")}).comparison.verdict == Verdict::slower);
  CHECK(api::compare({box.path("narrow.gpurr"), box.path("whole.gpurr")}).comparison.whole.verdict == Verdict::faster);

  CHECK(handlers() == installed);
  CHECK(loadedLibrary("libcuda.so") == driverBefore);
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
}

TEST_CASE("a replay leaves the caller's other children to the caller") {
  const Sandbox box;
  box.record("basic").expect();
  const StandInDriver driver;
  const pid_t child = fork();
  if (child == 0) _exit(7);
  api::replay(replayOf(box, "all", "out.gpurr"));
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(WEXITSTATUS(status) == 7);
}

TEST_CASE("a loaded job outlives the thread that started its worker, and a setting that fails") {
  const Sandbox box;
  box.record("demanding").expect();
  const StandInDriver driver;
  const Trace trace = loadTrace(File::openToRead(box.path("t.gpurr")));
  const api::Context context;
  const auto job = api::load({{{&trace}}}, {.kind = api::BackendChoice::Kind::hardware}, context);
  std::thread([&] { job->device(); }).join();
  const auto isVerified = [&](const std::string& partition) {
    return job->run(Setting::of({partition})).byMember.front().alone.info.memory.value().isVerified();
  };
  CHECK(isVerified("all"));
  CHECK_THAT(job->obstacle(Setting::of({"32/spread"})).value(), has("clusters of 8"));
  CHECK_THROWS_WITH(isVerified("32/spread"), has("clusters of 8"));
  CHECK(isVerified("50%"));
}

}  // namespace gpurr::test
