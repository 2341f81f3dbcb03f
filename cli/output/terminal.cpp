#include "cli/output/terminal.h"

#include <unistd.h>

#include <cstdio>

#include "support/destination.h"
#include "support/text.h"

namespace gpurr::cli {
namespace {

size_t widthOfProgress = 0;

void replaceProgress(const std::string& line) {
  if (widthOfProgress == 0 && line.empty()) return;
  std::fputs(format("\r{}\r{}", std::string(std::exchange(widthOfProgress, line.size()), ' '), line).c_str(), stderr);
}

class StandardOutput : public Sink {
 public:
  StandardOutput() : Sink(asFlag) {}

  void write(std::string_view text) override {
    replaceProgress({});
    std::fwrite(text.data(), 1, text.size(), stream);
  }

  FILE* stream = stdout;
};

StandardOutput& results() {
  static StandardOutput output;
  return output;
}

}  // namespace

Sink& standardOutput() { return results(); }

void giveWayTo(const std::string& output) {
  if (!output.empty() && Destination(output).isStandardOutput()) results().stream = stderr;
}

void finishOutput() {
  replaceProgress({});
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw systemError("cannot write the results");
}

void showProgress(size_t done, size_t planned) {
  if (isatty(STDERR_FILENO) == 0) return;
  if (planned == 0) return replaceProgress("planning the replays");
  replaceProgress(done < planned && planned > 1 ? format("replay {} of {}", done + 1, planned) : "");
}

void tell(std::string_view label, std::string_view message) {
  replaceProgress({});
  std::fflush(stdout);
  std::fputs(format("{}{}\n", label, printable(message)).c_str(), stderr);
}

void tell(const Error& error) {
  tell(error.kind() == ErrorKind::bug ? "bug:   " : "error: ", error.message().text(asFlag));
  if (!error.remedy().empty()) tell("try:   ", error.remedy().text(asFlag));
}

api::Context terminalContext(const char* label) {
  return {.onNote = [label](const Diagnostic& diagnostic) { tell(label, diagnostic.text(asFlag)); },
          .onProgress = showProgress};
}

}  // namespace gpurr::cli
