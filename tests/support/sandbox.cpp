#include "tests/support/sandbox.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

#include "support/error.h"
#include "support/file.h"
#include "support/process.h"

namespace gpurr::test {

bool onRealGpu() { return std::getenv("GPURR_TEST_ON_GPU") != nullptr; }

std::string builtPath(const std::string& relative) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
}

const Outcome& Outcome::expect(int expectedStatus) const {
  if (status != expectedStatus)
    throw bug("exit status {} instead of {}:\n{}{}", status, expectedStatus, err, out.substr(0, 2000));
  return *this;
}

nlohmann::json Outcome::json() const { return nlohmann::json::parse(out); }

Sandbox::Sandbox() {
  std::string pattern = std::filesystem::temp_directory_path() / "gpurr-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw systemError("cannot create " + pattern);
  folder_ = pattern;
  set("TMPDIR", folder_);
  if (!onRealGpu()) set("LD_LIBRARY_PATH", builtPath("stand-in"));
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Sandbox::read(const std::string& name) const {
  return std::string(textOf(File::openToRead(path(name)).readAll()));
}

void Sandbox::write(const std::string& name, std::string_view contents) const { std::ofstream(path(name)) << contents; }

Outcome Sandbox::run(const Arguments& command) const {
  constexpr unsigned kMostSeconds = 300;
  const File err = File::inMemory("stderr");
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw systemError("cannot make a pipe");
  const File out(ends[0], "stdout");
  const pid_t child = fork();
  if (child == 0) {
    for (const auto& [variable, value] : environment_) setenv(variable.c_str(), value.c_str(), 1);
    dup2(ends[1], STDOUT_FILENO);
    dup2(err.descriptor(), STDERR_FILENO);
    alarm(kMostSeconds);
    if (chdir(folder_.c_str()) == 0) execvp(command.front().c_str(), asArgv(command).data());
    _exit(127);
  }
  close(ends[1]);

  // The pipe ends only when every descendant has, orphans included.
  Outcome outcome;
  std::array<char, 65536> buffer{};
  for (ssize_t got = 0; (got = ::read(out.descriptor(), buffer.data(), buffer.size())) > 0;)
    outcome.out.append(buffer.data(), got);
  int status = 0;
  waitpid(child, &status, 0);
  outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  outcome.err = textOf(err.readAll());
  return outcome;
}

Outcome Sandbox::gpurr(Arguments arguments) const {
  arguments.insert(arguments.begin(), builtPath("bin/gpurr"));
  return run(arguments);
}

Outcome Sandbox::record(const std::string& scenario, Arguments flags) const {
  flags.insert(flags.begin(), {"record", "-o", "t.gpurr"});
  flags.insert(flags.end(), {"--", builtPath("test-programs/scenarios"), scenario});
  return gpurr(flags);
}

Outcome Sandbox::replayOnHardware(Arguments flags) const {
  if (std::ranges::find(flags, "--repeat") == flags.end()) flags.insert(flags.begin(), {"--repeat", "2"});
  flags.insert(flags.begin(), {"replay", "t.gpurr", "--backend", "hw"});
  return gpurr(flags);
}

nlohmann::json Sandbox::info(const std::string& trace) const {
  return gpurr({"info", trace, "--json"}).expect().json();
}

}  // namespace gpurr::test
