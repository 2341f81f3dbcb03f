// Everything that the library keeps about the process, and when its window opens and closes.
#pragma once

#include <shared_mutex>

#include "recorder/preload/code_registry.h"
#include "recorder/preload/stream_registry.h"
#include "recorder/preload/window.h"

namespace gpurr {

class Recorder : Immovable {
 public:
  // Connects on first use, and anew in a forked child. Null if there is no collector, or no longer.
  static Recorder* ofThisProcess() noexcept;

  const Driver& driver() const { return driver_; }
  Outbox& outbox() { return outbox_; }
  CodeRegistry& code() { return code_; }
  StreamRegistry& streams() { return streams_; }
  MemoryRegistry& memory() { return memory_; }

  // Keeps the window from opening or closing, so that a call falls wholly inside or outside it.
  struct Hold {
    std::shared_lock<std::shared_mutex> lock;
    Window* window = nullptr;
  };
  Hold hold();
  // The window is null unless what is given to this stream now is part of it.
  Hold holdForOrdering(CUstream stream);
  // Likewise; and with `--window all`, the first work opens the window.
  Hold holdForWork(CUstream stream);

  void profilerStarted();
  void profilerStopped();

  // A primary context dies with its last release.
  void notePrimaryRetained(CUdevice device);
  bool isLastPrimaryRelease(CUdevice device);
  void contextWillDie(CUcontext context);
  void contextDied(CUcontext context);

  CUcontext currentContext() const;

 private:
  explicit Recorder(File socket);

  CUcontext contextOf(CUstream stream) const;
  bool recordsEverything() const { return outbox_.settings().window == RecordingSettings::Window::all; }
  void openWindow(CUcontext context);
  void closeWindow();
  void abandonWindow();
  void onExit();

  Driver driver_{kRealDriver};
  Outbox outbox_;
  CodeRegistry code_{driver_, outbox_};
  StreamRegistry streams_{driver_, outbox_};
  MemoryRegistry memory_;

  std::shared_mutex windowMutex_;
  std::unique_ptr<Window> window_;
  bool mayOpen_ = true;
  std::atomic<bool> abandoned_ = false;
  std::once_flag watchesExit_;
  std::once_flag toldOfLateWork_;

  std::mutex retainsMutex_;
  std::map<CUdevice, int> primaryRetains_;
};

// While a thread captures a graph, the driver refuses some calls from every thread that has not asked for this.
class OutsideCapture : Immovable {
 public:
  explicit OutsideCapture(const Driver& driver) : driver_(driver) { driver_.exchangeCaptureMode.attempt(&mode_); }
  ~OutsideCapture() { driver_.exchangeCaptureMode.attempt(&mode_); }

 private:
  const Driver& driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace gpurr
