#include "api/record.h"

#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "api/info.h"
#include "api/trim.h"
#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

void ownHandler(int /*signal*/) {}

constexpr std::array kSignals = {SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGPIPE};

// Records two programs at once and trims a trace. Returns the number of the first check that fails.
int useAsLibrary(const Sandbox& box) {
  setenv("LD_LIBRARY_PATH", builtPath("stand-in").c_str(), 1);
  for (const int signal : kSignals) std::signal(signal, ownHandler);
  const pid_t ownChild = fork();
  if (ownChild == 0) _exit(5);

  const auto record = [&](const std::string& scenario) {
    return api::record({{.command = {builtPath("test-programs/scenarios"), scenario}, .output = box.path(scenario)}});
  };
  std::future<Recorded> failing = std::async(std::launch::async, record, "fails");
  const Recorded basic = record("basic");
  if (basic.status != 0 || !basic.isComplete || failing.get().status != 42) return 1;
  api::trim({basic.traces.at(0), box.path("part"), {0, 1}});
  if (api::info(box.path("part")).launches != 2) return 2;

  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (const int signal : kSignals) {
    if (std::signal(signal, SIG_DFL) != ownHandler || sigismember(&blocked, signal) != 0) return 3;
  }
  int status = 0;
  if (wait(&status) != ownChild || WEXITSTATUS(status) != 5) return 4;
  return wait(&status) == -1 ? 0 : 5;
}

}  // namespace

TEST_CASE("recording through the library leaves the caller's handlers and children alone, and prints nothing") {
  const Sandbox box;
  const File err = File::inMemory("stderr");
  const pid_t caller = fork();
  if (caller == 0) {
    dup2(File::inMemory("stdout").descriptor(), STDOUT_FILENO);
    dup2(err.descriptor(), STDERR_FILENO);
    try {
      _exit(useAsLibrary(box));
    } catch (const std::exception& error) {
      err.write(bytesOfText(error.what()));
      _exit(6);
    }
  }
  int status = -1;
  waitpid(caller, &status, 0);
  CHECK(std::string(textOf(err.readAll())) == "");
  CHECK(status == 0);
}

TEST_CASE("a recording goes through a link, or into a pipe without the program's own output") {
  const Sandbox box;
  box.write("real.gpurr", "old");
  std::filesystem::create_symlink("real.gpurr", box.path("t.gpurr"));
  box.record("basic").expect();
  CHECK(std::filesystem::is_symlink(box.path("t.gpurr")));
  const auto launches = api::info(box.path("real.gpurr")).launches;

  const std::string script = R"(mkdir tmp; export TMPDIR=$PWD/tmp
    "$0" record --virtual <("$0" device --json) -o - -- sh -c 'echo chatter; "$0" basic; "$0" basic' "$1" | cat > piped)";
  CHECK_THAT(box.run({"bash", "-c", script, builtPath("bin/gpurr"), builtPath("test-programs/scenarios")}).expect().err,
             has("chatter") && has("1 trace stays in " + box.path("tmp")));
  CHECK(api::info(box.path("piped")).launches == launches);
  CHECK(!api::info(box.path("piped")).gaps.damage);
}

TEST_CASE("a recording says so when another tool takes the NVTX ranges") {
  Sandbox box;
  CHECK_THAT(box.record("basic").expect().err, !has("NVTX"));
  box.set("NVTX_INJECTION64_PATH", "libother.so");
  CHECK_THAT(box.record("basic").expect().err, has("NVTX ranges go to libother.so"));
}

}  // namespace gpurr::test
