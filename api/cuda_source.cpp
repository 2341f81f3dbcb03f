#include "api/cuda_source.h"

#include <unistd.h>

#include "api/files.h"
#include "support/child_process.h"
#include "support/interruption.h"
#include "support/process.h"
#include "support/recorded_environment.h"
#include "support/temporaries.h"

namespace gpurr::api {
namespace {

constexpr int kCommandNotFound = 127;

std::string firstErrorIn(const File& log) {
  const Bytes said = log.readAll();
  const std::vector<std::string_view> lines = split(trimmed(textOf(said)), '\n');
  const auto error =
      std::ranges::find_if(lines, [](auto line) { return line.find("error") != std::string_view::npos; });
  return std::string(error != lines.end() ? *error : lines.back());
}

void compile(const Candidate& candidate, const Profile& gpu, const std::string& cubin) {
  File::openToRead(candidate.file);
  const char* chosen = std::getenv("CUDACXX");
  const std::string compiler = chosen != nullptr && *chosen != 0 ? chosen : "nvcc";
  // The suffix allows the instructions that only this GPU has.
  const std::string architecture = gpu.architecture() + (gpu[Attribute::computeMajor] >= 9 ? "a" : "");
  std::vector<std::string> command = {"env", compiler, "-x", "cu", "-cubin", "-arch=" + architecture, "-o", cubin};
  for (const std::string& macro : candidate.macros) command.push_back("-D" + macro);
  command.push_back(std::filesystem::absolute(candidate.file));

  const File log = File::inMemory("gpurr-compiler");
  ChildProcess child("/usr/bin/env", command,
                     {.descriptors = {{log.descriptor(), STDOUT_FILENO}, {log.descriptor(), STDERR_FILENO}},
                      .environment = withoutRecorder(ownEnvironment())});
  while (!child.waitAtMost(std::chrono::milliseconds(50))) interruptionPoint();
  if (child.wait().exitStatus == kCommandNotFound) {
    throw unavailable("{} is CUDA source, and there is no {} to compile it", candidate.file, compiler)
        .advising("put nvcc on the PATH, or name it in CUDACXX");
  }
  if (!std::filesystem::exists(cubin)) throw badInput("{} does not compile: {}", candidate.file, firstErrorIn(log));
}

}  // namespace

fatbin::CodeFile openCandidate(const Candidate& candidate, const Profile& gpu, const Context& context) {
  if (!candidate.isSource()) return openCode(candidate.file, context);
  const TemporaryFolder folder;
  const std::string cubin = folder.path() / "candidate.cubin";
  compile(candidate, gpu, cubin);
  fatbin::CodeFile code = openCode(cubin, context);
  code.name = candidate.file;
  return code;
}

}  // namespace gpurr::api
