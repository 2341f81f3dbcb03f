// What the Python package calls, through ctypes, to open and close a window and to say where work comes from.

#include "recorder/preload/qmd/qmd_trap.h"
#include "recorder/preload/window/recorder.h"
#include "support/process.h"
#include "support/source_range.h"

namespace gpurr::inline recorder {
namespace {

// False if this process is not recorded by the rule that leaves the windows to it, or is no longer recorded.
template <class Body>
bool withRecorder(const Body& body) noexcept {
  try {
    Recorder* recorder = Recorder::ofThisProcess();
    if (recorder == nullptr || recorder->process().channel.settings().window.kind != WindowRule::Kind::python)
      return false;
    const QmdTrap ourOwn;
    body(*recorder);
    return recorder->process().channel.isOpen();
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

bool gpurrOwnsWindows() {
  return withRecorder([](Recorder&) {});
}

// The window opens with the next work. `path` must be absolute.
bool gpurrOpenWindow(const char* path) {
  return withRecorder([&](Recorder& recorder) {
    recorder.process().outbox.send(message::OutputChosen{path});
    recorder.arm();
  });
}

// Returns once the window's traces are whole, and passes the path of each to `take`.
bool gpurrCloseWindow(void (*take)(const char* path)) {
  return withRecorder([&](Recorder& recorder) {
    recorder.disarm();
    for (const std::string& path : splitZeroTerminated(recorder.process().outbox.ask(message::TracesWanted{})))
      take(path.c_str());
  });
}

// Names the work that this thread issues from now on. Null leaves it without a name.
void gpurrSetSource(const char* name) {
  withRecorder([&](Recorder& recorder) {
    thread_local Serial open = Serial::none;
    const Outbox& outbox = recorder.process().outbox;
    if (open != Serial::none) outbox.send(message::RangeEnded{open, hostNow()});
    open = name != nullptr ? nextSerial() : Serial::none;
    if (name != nullptr) outbox.send(message::RangeBegan{open, threadNumber(), hostNow(), name, kSourceDomain});
  });
}
}
#pragma GCC visibility pop

}  // namespace gpurr::inline recorder
