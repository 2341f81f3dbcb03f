// What becomes of one window's messages. There are three ways, which differ in when the trace is built.
#pragma once

#include "recorder/collector/windows/background_trace.h"

namespace gpurr::inline recorder {

class WindowCollector : Immovable {
 public:
  virtual ~WindowCollector() = default;

  // Before the process's state takes the message. Returns a trace if the message asked for one.
  virtual std::optional<FutureTrace> add(Scope scope, const message::Any& any) = 0;
  // Twice a second.
  virtual void flush() = 0;
  // `whyEarly` counts only if the window has not closed.
  virtual std::optional<FutureTrace> end(const std::string& whyEarly) = 0;
  // In place of end(), after a failure.
  virtual void keepPrefix() {}
};

// As the messages come, so the program waits for the disk.
std::unique_ptr<WindowCollector> collectDirectly(const WindowSetting& setting, const message::WindowOpened& opened,
                                                 const ProcessState& process);
// On another thread, which starts with the staged memory and then catches up.
std::unique_ptr<WindowCollector> collectInBackground(const WindowSetting& setting, const ProcessState& process);
// Only when it is asked for or the window ends, and then from a recent snapshot on.
std::unique_ptr<WindowCollector> collectLastSeconds(const WindowSetting& setting, const ProcessState& process);

}  // namespace gpurr::inline recorder
