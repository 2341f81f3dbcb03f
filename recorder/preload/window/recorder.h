// Opens and closes windows. While the recorder is armed, each context gets one with its first work.
#pragma once

#include <shared_mutex>

#include "recorder/preload/window/readers_lock.h"
#include "recorder/preload/window/schedule.h"
#include "recorder/preload/window/window.h"

namespace gpurr {

class Recorder : Immovable {
 public:
  // Connects on first use, and anew in a forked child. Null if there is no collector, or no longer.
  static Recorder* ofThisProcess() noexcept;

  Process& process() { return process_; }
  const Driver& driver() const { return process_.driver; }
  Schedule& schedule() { return schedule_; }

  // Keeps windows from opening or closing, so that a call falls wholly inside or outside them.
  class Hold {
   public:
    explicit Hold(Recorder& recorder) : lock_(recorder.mutex_), windows_(&recorder.windows_) {}

    const std::vector<std::unique_ptr<Window>>& windows() const { return *windows_; }
    Window* windowOf(CUcontext context) const;
    void release() { lock_.unlock(); }

   private:
    std::shared_lock<ReadersLock> lock_;
    const std::vector<std::unique_ptr<Window>>* windows_;
  };

  // The window that something given to this stream now belongs to, if any.
  Window* windowFor(const Hold& hold, CUstream stream) const;
  // The same, but opens one if it should be open; `hold` is renewed for that.
  Window* windowForWork(Hold& hold, CUstream stream);

  // Waiting for the GPU would ruin a capture, so while one is under way windows neither open nor close.
  void arm();
  void disarm();
  void captureEnded();
  bool isArmed() const { return isArmed_; }
  Nanoseconds lastOpened();

  // A primary context dies with its last release.
  void notePrimaryRetained(CUdevice device);
  bool isLastPrimaryRelease(CUdevice device);
  void contextWillDie(CUcontext context);
  CUcontext contextOf(CUstream stream) const;

 private:
  explicit Recorder(File socket);

  static Recorder* connectOrLetGo() noexcept;
  Window* openIfArmed(Hold& hold, CUstream stream);
  void openWindow(CUcontext context);
  // Of one context, or of all.
  void closeWindows(CUcontext context = nullptr);
  void openBypassIfIdle();
  void abandonWindows();
  void onExit() noexcept;

  Process process_;
  ReadersLock mutex_;
  std::vector<std::unique_ptr<Window>> windows_;
  uint32_t windowsBegun_ = 0;
  Nanoseconds lastOpened_{};
  std::atomic<bool> isArmed_ = false;
  std::atomic<bool> isOver_ = false;  // the process is exiting, or a window could not be opened
  std::atomic<bool> isAbandoned_ = false;
  std::once_flag toldOfLateWork_;

  std::mutex retainsMutex_;
  std::map<CUdevice, int> primaryRetains_;

  Schedule schedule_{*this, process_.channel};  // last, since it may start a thread
};

}  // namespace gpurr
