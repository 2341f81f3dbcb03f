#include "cli/output/terminal.h"

#include <cstdio>

#include "support/destination.h"
#include "support/text.h"

namespace gpurr::cli {
namespace {

class StandardOutput : public Sink {
 public:
  StandardOutput() : Sink(asFlag) {}

  void write(std::string_view text) override { std::fwrite(text.data(), 1, text.size(), stream); }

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
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw systemError("cannot write the results");
}

void tell(std::string_view label, std::string_view message) {
  std::fflush(stdout);
  std::fputs(format("{}{}\n", label, printable(message)).c_str(), stderr);
}

void tell(const Error& error) {
  tell(error.kind() == ErrorKind::bug ? "bug:   " : "error: ", error.message().text(asFlag));
  if (!error.remedy().empty()) tell("try:   ", error.remedy().text(asFlag));
}

api::Context terminalContext(const char* label) {
  return {.onNote = [label](const Diagnostic& diagnostic) { tell(label, diagnostic.text(asFlag)); }};
}

}  // namespace gpurr::cli
