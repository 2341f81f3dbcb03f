#include <array>
#include <cstdlib>
#include <system_error>

#include "cli/options/command_line.h"
#include "cli/output/terminal.h"
#include "support/error.h"

namespace gpurr::cli {
namespace {

int statusFor(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::finding: return exit_status::kFinding;
    case ErrorKind::badInput: return exit_status::kBadInput;
    case ErrorKind::unavailable: return exit_status::kUnavailable;
    case ErrorKind::bug: break;
  }
  return exit_status::kBug;
}

int fail(const Error& error) {
  tell(error);
  return statusFor(error.kind());
}

int run(const std::vector<std::string>& words) {
  try {
    const std::array commands = {
        recordCommand(), triggerCommand(),   infoCommand(),    dumpCommand(),    trimCommand(),    importCommand(),
        replayCommand(), calibrateCommand(), compareCommand(), divergeCommand(), extractCommand(), sweepCommand(),
        reportCommand(), exportCommand(),    runCommand(),     fatbinCommand(),  checkCommand(),   deviceCommand()};
    Command* command = parseCommandLine(commands, words);
    const int status = command != nullptr ? command->run() : exit_status::kFine;
    finishOutput();
    std::exit(status);  // without destroying the command: freeing long traces would add a fifth to the time
  } catch (const Error& error) {
    return fail(error);
  } catch (const std::bad_alloc&) {
    return fail(unavailable("out of memory"));
  } catch (const std::system_error& error) {
    return fail(unavailable("{}", error.what()));
  } catch (const std::exception& error) {
    return fail(bug("{}", error.what()));
  }
}

}  // namespace
}  // namespace gpurr::cli

int main(int argc, char** argv) { return gpurr::cli::run({argv + 1, argv + argc}); }
