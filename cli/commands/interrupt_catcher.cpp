#include "cli/commands/interrupt_catcher.h"

#include <csignal>

#include "cli/output/terminal.h"

namespace gpurr::cli {
namespace {

volatile std::sig_atomic_t caught = 0;

}  // namespace

void catchInterrupt() {
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = [](int number) { caught = number; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    sigaction(signal, &action, nullptr);
  }
}

bool wasInterrupted() { return caught != 0; }

void endIfInterrupted() {
  if (!wasInterrupted()) return;
  finishOutput();
  std::raise(caught);
}

}  // namespace gpurr::cli
